if(NOT MULTIGRAIN_APPS)
  return()
endif()

# The baselines get every flag that helps them, and so run only on processors like the one that built them.
add_executable(bench-pricer-vectorised vectorised.cpp)
target_link_libraries(bench-pricer-vectorised PRIVATE OpenMP::OpenMP_CXX)
target_compile_options(bench-pricer-vectorised PRIVATE -O3 -march=${MULTIGRAIN_BASELINE_ARCH} -ffast-math
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprefer-vector-width=512>)

if(TARGET CUDA::curand)
  add_executable(bench-pricer-curand curand.cu)
  target_link_libraries(bench-pricer-curand PRIVATE multigrain::core)
  target_compile_options(bench-pricer-curand PRIVATE -use_fast_math)
endif()

pkg_check_modules(QuantLib QUIET IMPORTED_TARGET quantlib)
if(QuantLib_FOUND)
  add_executable(bench-pricer-quantlib quantlib.cpp)
  target_link_libraries(bench-pricer-quantlib PRIVATE PkgConfig::QuantLib)
endif()
