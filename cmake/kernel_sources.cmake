# multigrain_kernel_sources(TARGET FILE...) adds C++ files that use for_each or reduce to a target of this folder.
# Where the libraries have CUDA, nvcc compiles them. Call it outside any function, as it may enable that language.
macro(multigrain_kernel_sources target)
  get_property(multigrain_nvcc GLOBAL PROPERTY MULTIGRAIN_CUDA_COMPILER)
  if(multigrain_nvcc AND NOT CMAKE_CUDA_COMPILER_LOADED)
    if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      set(CMAKE_CUDA_COMPILER ${multigrain_nvcc})
    endif()
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      get_property(multigrain_architectures GLOBAL PROPERTY MULTIGRAIN_CUDA_ARCHITECTURES)
      set(CMAKE_CUDA_ARCHITECTURES "${multigrain_architectures}" CACHE STRING "CUDA architectures")
    endif()
    enable_language(CUDA)
  endif()
  target_sources(${target} PRIVATE ${ARGN})
  if(multigrain_nvcc)
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CUDA)
  endif()
  # No fused multiply-adds, so that a formula rounds alike everywhere. Without errno and traps, square roots and
  # conditions can use SIMD; neither changes a result.
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off$<SEMICOLON>-fno-math-errno$<SEMICOLON>-fno-trapping-math>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda$<SEMICOLON>--expt-relaxed-constexpr$<SEMICOLON>--fmad=false>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off,-fno-math-errno,-fno-trapping-math>")
endmacro()

# Notes the nvcc and the architectures that such files get by default. They are global, to reach a parent project.
function(multigrain_note_cuda nvcc architectures)
  set_property(GLOBAL PROPERTY MULTIGRAIN_CUDA_COMPILER "${nvcc}")
  set_property(GLOBAL PROPERTY MULTIGRAIN_CUDA_ARCHITECTURES "${architectures}")
endfunction()
