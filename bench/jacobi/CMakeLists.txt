# The baselines are built for this processor, with every liberty in floating point.
add_executable(bench-jacobi-cpu cpu_baselines.cpp)
target_link_libraries(bench-jacobi-cpu PRIVATE multigrain::core)
multigrain_compile_options(bench-jacobi-cpu)
target_compile_options(bench-jacobi-cpu PRIVATE -O3 -march=${MULTIGRAIN_BASELINE_ARCH} -ffast-math)

if(MULTIGRAIN_HAS_CUDA)
  add_executable(bench-jacobi-gpu gpu_baselines.cu)
  target_link_libraries(bench-jacobi-gpu PRIVATE multigrain::core)
  multigrain_compile_options(bench-jacobi-gpu)
endif()
