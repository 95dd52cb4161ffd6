# How the project's own targets are declared and compiled.

# Warnings and floating-point rules. The compiler fuses no multiply-add on the host unless the source asks,
# so that results have the same bits for every instruction set.
function(multigrain_compile_options target)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;-ffp-contract=off>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda;-Xcompiler=-Wall,-ffp-contract=off>")
  # GCC 12 sees overlapping copies in ordinary sums of strings.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
  # Clang warns of each `omp simd` loop that an instruction set cannot do.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed>)
  if(MULTIGRAIN_WERROR)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-Werror>" "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>")
  endif()
endfunction()

# multigrain_library(NAME SOURCES ... [CUDA_SOURCES ...]) declares multigrain::NAME, with headers in ./include.
function(multigrain_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;CUDA_SOURCES")
  set(target multigrain_${name})
  add_library(${target} STATIC ${arg_SOURCES})
  add_library(multigrain::${name} ALIAS ${target})
  if(MULTIGRAIN_HAS_CUDA AND arg_CUDA_SOURCES)
    target_sources(${target} PRIVATE ${arg_CUDA_SOURCES})
    target_link_libraries(${target} PRIVATE ${MULTIGRAIN_CUDA_RUNTIME})
    target_compile_definitions(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:MULTIGRAIN_ALLOW_NVCC_12_0>)
  endif()
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  multigrain_compile_options(${target})
endfunction()

# multigrain_app_library(NAME SOURCES ... [CUDA_SOURCES ...] [LINK ...]) declares mg_NAME: all of a driver
# but its main, so that tests can link it. Its headers are included as "NAME/file.hpp".
function(multigrain_app_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;CUDA_SOURCES;LINK")
  add_library(mg_${name} STATIC ${arg_SOURCES})
  if(MULTIGRAIN_HAS_CUDA AND arg_CUDA_SOURCES)
    target_sources(mg_${name} PRIVATE ${arg_CUDA_SOURCES})
    target_link_libraries(mg_${name} PRIVATE ${MULTIGRAIN_CUDA_RUNTIME})
    target_compile_definitions(mg_${name} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:MULTIGRAIN_ALLOW_NVCC_12_0>)
  endif()
  target_include_directories(mg_${name} PUBLIC ${PROJECT_SOURCE_DIR}/apps)
  target_link_libraries(mg_${name} PUBLIC ${arg_LINK})
  # A shared module can link it, and its functions are still inlined into each other.
  set_target_properties(mg_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(mg_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
  multigrain_compile_options(mg_${name})
endfunction()

# Links a program to CUDA's shared runtime, which mg-remote can replace. Installed, it finds the copy that
# install.cmake puts beside it, so that the tree can move, and starts on a node without CUDA.
function(multigrain_use_shared_cuda_runtime target)
  if(MULTIGRAIN_HAS_CUDA)
    file(RELATIVE_PATH to_runtime ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/multigrain)
    set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY Shared)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_runtime})
  endif()
endfunction()

# multigrain_driver(NAME MAIN) declares the program mg-NAME from the source MAIN and the library mg_NAME.
function(multigrain_driver name main)
  add_executable(mg-${name} ${main})
  target_link_libraries(mg-${name} PRIVATE mg_${name})
  multigrain_compile_options(mg-${name})
  multigrain_use_shared_cuda_runtime(mg-${name})
  install(TARGETS mg-${name})
endfunction()
