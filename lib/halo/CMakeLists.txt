multigrain_library(halo
  SOURCES src/boundary/fill.cpp src/c_interface.cpp
          src/exchange/engine.cpp src/exchange/exchange.cpp src/exchange/tuner.cpp
          src/gather/gather.cpp src/gather/whole_field.cpp
          src/grid/field.cpp src/grid/field_check.cpp src/grid/grid.cpp src/grid/process_grid.cpp
          src/loops/array.cpp src/loops/overlap.cpp
          src/packing/copy.cpp src/packing/local_packer.cpp src/packing/packer.cpp src/packing/plan.cpp
          src/packing/queue_simulated.cpp src/packing/region_copies.cpp src/packing/regions.cpp src/packing/tiling.cpp
          src/relay/relay.cpp src/relay/ring.cpp src/relay/vote.cpp
          src/transports/direct.cpp src/transports/ipc.cpp src/transports/staged.cpp src/transports/window_host.cpp
          src/variants/async.cpp src/variants/job_transfers.cpp src/variants/persistent.cpp
          src/variants/rehearsed.cpp src/variants/sync.cpp
  CUDA_SOURCES src/packing/queue_cuda.cu src/transports/window_cuda.cpp)
target_include_directories(multigrain_halo PRIVATE src)
target_link_libraries(multigrain_halo PUBLIC multigrain::core PRIVATE ${CMAKE_DL_LIBS} rt)

option(MULTIGRAIN_OPENCL "Build multigrain::halo_opencl, if OpenCL is found" ON)
if(MULTIGRAIN_OPENCL)
  find_package(OpenCL 1.2 QUIET)
endif()
if(MULTIGRAIN_OPENCL AND OpenCL_FOUND)
  multigrain_library(halo_opencl SOURCES src/opencl/copy_kernel.cpp src/opencl/queue_opencl.cpp src/opencl/view.cpp)
  target_include_directories(multigrain_halo_opencl PRIVATE src)
  target_compile_definitions(multigrain_halo_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(multigrain_halo_opencl PUBLIC multigrain::halo OpenCL::OpenCL)
elseif(MULTIGRAIN_OPENCL)
  message(STATUS "multigrain::halo_opencl is left out, since OpenCL (ocl-icd-opencl-dev) was not found")
endif()
