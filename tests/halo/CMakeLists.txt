multigrain_test(halo LINK multigrain::halo RANKS 1 2 3 4 7
  SOURCES allocations.cpp array_test.cpp boundary_test.cpp exchange_test.cpp gpu_test.cpp grid_test.cpp misuse_test.cpp
          property_test.cpp random_case.cpp rehearsal_test.cpp relay_test.cpp specimen.cpp
  CUDA_SOURCES slow_kernels.cu)
target_include_directories(test-halo PRIVATE ${PROJECT_SOURCE_DIR}/lib/halo/src)
# It touches every byte of every array, so it is worth optimising.
set_source_files_properties(specimen.cpp PROPERTIES COMPILE_OPTIONS -O2)

multigrain_test(halo-mpi-query LINK multigrain::halo RANKS 2 SOURCES mpi_query_test.cpp)
set_target_properties(test-halo-mpi-query PROPERTIES ENABLE_EXPORTS ON)
if(MULTIGRAIN_HAS_CUDA)
  multigrain_test(halo-two-devices LINK multigrain::halo CUDA::cudart_static RANKS 2 SOURCES two_devices_test.cpp)
  target_link_options(test-halo-two-devices PRIVATE
                      LINKER:--wrap=cudaGetDeviceCount,--wrap=cudaGetDevice,--wrap=cudaPointerGetAttributes)
endif()

add_executable(mg-halo-threads threads.cpp)
target_link_libraries(mg-halo-threads PRIVATE multigrain::balance multigrain::halo)
multigrain_compile_options(mg-halo-threads)
add_executable(mg-halo-scenario scenario.cpp)
target_link_libraries(mg-halo-scenario PRIVATE multigrain::halo)
multigrain_compile_options(mg-halo-scenario)
multigrain_test(halo-programs SOURCES examples_test.cpp lifetime_test.cpp threads_test.cpp)
add_dependencies(test-halo-programs mg-halo-scenario mg-halo-threads mg-example-diffusion mg-example-seismic)

# Two nodes of two ranks each, dealt out in turn, so that one exchange mixes shared memory and TCP.
if(MPI_CXX_LIBRARIES MATCHES openmpi)
  add_test(NAME halo.cpu.two-nodes
           COMMAND ${PROJECT_SOURCE_DIR}/scripts/virtual-cluster 2 none ${MPIEXEC_EXECUTABLE} -n 4 --map-by node
                   $<TARGET_FILE:test-halo> --gtest_filter=-*Gpu*.*)
  set_tests_properties(halo.cpu.two-nodes PROPERTIES LABELS cpu TIMEOUT 300 SKIP_RETURN_CODE 77)
endif()
