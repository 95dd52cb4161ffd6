file(GLOB_RECURSE sources CONFIGURE_DEPENDS model/*.cpp solver/*.cpp)
multigrain_app_library(jacobi_solver
  SOURCES ${sources} kernels/cpu_backend.cpp
  CUDA_SOURCES kernels/gpu_backend.cu
  LINK mg_solver_base multigrain::balance multigrain::halo multigrain::multigrid)
target_link_libraries(mg_jacobi_solver PRIVATE Eigen3::Eigen)
multigrain_kernel_sources(mg_jacobi_solver kernels/weighted.cpp)
multigrain_simd_sources(mg_jacobi_solver kernels/cpu_residual.cpp kernels/cpu_sweeps.cpp)
# Only the multiply-adds that the source asks for, as on the host.
target_compile_options(mg_jacobi_solver PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>)

file(GLOB sources CONFIGURE_DEPENDS files/*.cpp)
multigrain_app_library(jacobi SOURCES ${sources} cli/driver.cpp cli/program.cpp cli/rehearsal.cpp cli/report.cpp
  LINK mg_jacobi_solver mg_common)
multigrain_driver(jacobi cli/main.cpp)
