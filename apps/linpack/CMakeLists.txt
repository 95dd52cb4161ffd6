# The BLAS and cuBLAS are loaded at run time, so a build needs neither.
file(GLOB sources CONFIGURE_DEPENDS solver/*.cpp)
multigrain_app_library(linpack_solver
  SOURCES ${sources} kernels/blas.cpp kernels/cpu_backend.cpp kernels/cublas.cpp
  CUDA_SOURCES kernels/gpu_backend.cu
  LINK mg_solver_base)
multigrain_simd_sources(mg_linpack_solver kernels/cpu_kernels.cpp)
target_compile_definitions(mg_linpack_solver PRIVATE MULTIGRAIN_CUBLAS="libcublas.so.${CUDAToolkit_VERSION_MAJOR}"
  MULTIGRAIN_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")

file(GLOB sources CONFIGURE_DEPENDS files/*.cpp)
multigrain_app_library(linpack SOURCES ${sources} cli/driver.cpp cli/listing.cpp cli/memory.cpp cli/rehearsal.cpp
  LINK mg_linpack_solver mg_common)
multigrain_driver(linpack cli/main.cpp)
