# multigrain_simd_sources(TARGET FILE...) compiles each file once per instruction set of the target processor.
# <multigrain/core/simd.hpp> says how such a file is written and called. MULTIGRAIN_FLAGS_avx512 and the like add flags.
function(multigrain_simd_sources target)
  set(sets baseline)
  set(optimisation "")
  if(MULTIGRAIN_WIDE_SIMD)
    # In every build type: inlining is what keeps wide instructions out of shared functions.
    set(optimisation -O3)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
      list(APPEND sets avx2 avx512)
    endif()
  endif()
  set(flags_avx2 -mavx2 -mfma -mbmi2 -mtune=haswell)
  set(flags_avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mbmi2 -mtune=skylake-avx512
                   -mprefer-vector-width=512)
  foreach(set IN LISTS sets)
    foreach(file IN LISTS ARGN)
      cmake_path(ABSOLUTE_PATH file)
      cmake_path(GET file STEM stem)
      set(copy ${CMAKE_CURRENT_BINARY_DIR}/simd/${stem}_${set}.cpp)
      file(CONFIGURE OUTPUT ${copy} CONTENT "#include \"${file}\"\n")
      target_sources(${target} PRIVATE ${copy})
      set_source_files_properties(${copy} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
        COMPILE_OPTIONS "${optimisation};-fno-math-errno;-Wno-psabi;${flags_${set}};${MULTIGRAIN_FLAGS_${set}}"
        COMPILE_DEFINITIONS MULTIGRAIN_COMPILED_ISA=${set})
    endforeach()
  endforeach()
endfunction()
