# It touches every byte of every array, so it is optimised.
add_library(test_halo_cases STATIC random_case.cpp specimen.cpp)
target_link_libraries(test_halo_cases PUBLIC multigrain::halo GTest::gtest)
multigrain_compile_options(test_halo_cases)
target_compile_options(test_halo_cases PRIVATE -O2)

multigrain_test(halo LINK test_halo_cases RANKS 1 2 3 4 7
  SOURCES allocations.cpp array_test.cpp boundary_test.cpp exchange_test.cpp gpu_test.cpp grid_test.cpp misuse_test.cpp
          property_test.cpp rehearsal_test.cpp relay_test.cpp
  CUDA_SOURCES slow_kernels.cu)
target_include_directories(test-halo PRIVATE ${PROJECT_SOURCE_DIR}/lib/halo/src)

if(TARGET mg-example-diffusion-opencl) # It has the same needs.
  multigrain_test(halo-opencl LINK test_halo_cases multigrain::halo_opencl RANKS 1 3 SOURCES opencl_test.cpp)
  target_compile_definitions(test-halo-opencl PRIVATE
    CL_HPP_ENABLE_EXCEPTIONS CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)
  if(TARGET multigrain::io)
    target_link_libraries(test-halo-opencl PRIVATE multigrain::io)
    target_compile_definitions(test-halo-opencl PRIVATE MULTIGRAIN_HAS_IO)
  endif()
endif()

multigrain_test(halo-mpi-query LINK multigrain::halo RANKS 2 SOURCES mpi_query_test.cpp)
set_target_properties(test-halo-mpi-query PROPERTIES ENABLE_EXPORTS ON)
if(MULTIGRAIN_HAS_CUDA)
  multigrain_test(halo-two-devices LINK multigrain::halo CUDA::cudart RANKS 2 SOURCES two_devices_test.cpp)
  target_link_options(test-halo-two-devices PRIVATE
                      LINKER:--wrap=cudaGetDeviceCount,--wrap=cudaGetDevice,--wrap=cudaPointerGetAttributes)
endif()

add_executable(mg-halo-threads threads.cpp)
target_link_libraries(mg-halo-threads PRIVATE multigrain::balance multigrain::halo)
multigrain_compile_options(mg-halo-threads)
add_executable(mg-halo-scenario scenario.cpp)
target_link_libraries(mg-halo-scenario PRIVATE multigrain::halo)
multigrain_compile_options(mg-halo-scenario)
multigrain_test(halo-programs LINK nlohmann_json::nlohmann_json
  SOURCES examples_test.cpp lifetime_test.cpp threads_test.cpp)
add_dependencies(test-halo-programs mg-halo-scenario mg-halo-threads mg-example-diffusion mg-example-seismic)
if(TARGET mg-example-diffusion-opencl)
  add_dependencies(test-halo-programs mg-example-diffusion-opencl)
  target_compile_definitions(test-halo-programs PRIVATE MULTIGRAIN_HAS_OPENCL)
endif()

# Two nodes of two ranks each, dealt out in turn, so that one exchange mixes shared memory and TCP.
if(MPI_CXX_LIBRARIES MATCHES openmpi)
  multigrain_command_test(halo.cpu.two-nodes
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/virtual-cluster 2 none ${MPIEXEC_EXECUTABLE} -n 4 --map-by node
            $<TARGET_FILE:test-halo> --gtest_filter=-*Gpu*.*)
  set_tests_properties(halo.cpu.two-nodes PROPERTIES RUN_SERIAL ON)
endif()
