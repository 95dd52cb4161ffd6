# multigrain::portable is the part of core that needs neither MPI nor the CUDA runtime.
multigrain_library(portable SOURCES src/exact_sum.cpp src/simd.cpp src/split.cpp)
target_compile_definitions(multigrain_portable PUBLIC
  MULTIGRAIN_HAS_CUDA=$<BOOL:${MULTIGRAIN_HAS_CUDA}> MULTIGRAIN_VERSION="${PROJECT_VERSION}")
if(NOT MULTIGRAIN_WIDE_SIMD)
  target_compile_definitions(multigrain_portable PUBLIC MULTIGRAIN_BASELINE_SIMD)
endif()

multigrain_library(core
  SOURCES src/buffer.cpp src/core_division.cpp src/gpu_choice.cpp src/host.cpp src/launch.cpp src/mpi.cpp src/node_plan.cpp
          src/output_file.cpp src/part_folder.cpp src/placement.cpp src/remote_gpu.cpp src/requests.cpp
          src/thread_guard.cpp src/topology.cpp src/waits.cpp src/loops/kernel.cpp src/loops/reduce.cpp
  CUDA_SOURCES src/gpu_cuda.cpp)
if(NOT MULTIGRAIN_HAS_CUDA)
  target_sources(multigrain_core PRIVATE src/gpu_absent.cpp)
endif()
target_link_libraries(multigrain_core PUBLIC multigrain::portable MPI::MPI_CXX OpenMP::OpenMP_CXX
                                      PRIVATE multigrain::hwloc Threads::Threads ${CMAKE_DL_LIBS})
