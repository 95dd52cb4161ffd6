find_package(GTest REQUIRED)
set(MULTIGRAIN_TEST_TIMEOUT 300 CACHE STRING "The seconds that a test program may take")

# The settings of Open MPI and MPICH for many ranks on few cores, as any user.
set(MULTIGRAIN_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_odls_base_sigkill_timeout=0
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
    MPIR_CVAR_ENABLE_HEAVY_YIELD=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16
    OMP_WAIT_POLICY=passive)

# multigrain_test(NAME SOURCES ... [CUDA_SOURCES ...] [LINK ...] [RANKS ...] [TIMEOUT seconds])
# builds bin/test-NAME. With RANKS it runs under mpiexec on each count. Without, it is a plain program that
# never starts MPI, and so may launch mpiexec itself.
# Suites whose names hold "Gpu" are a CTest test of their own, labelled gpu, and skipped where there is none.
function(multigrain_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT" "SOURCES;CUDA_SOURCES;LINK;RANKS")
  set(target test-${name})
  add_executable(${target} ${arg_SOURCES})
  if(MULTIGRAIN_HAS_CUDA AND arg_CUDA_SOURCES)
    target_sources(${target} PRIVATE ${arg_CUDA_SOURCES})
  endif()
  multigrain_compile_options(${target})
  multigrain_use_shared_cuda_runtime(${target})
  # Test bodies compile several times faster unoptimised; the code under test keeps its own flags.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT ${MULTIGRAIN_TEST_TIMEOUT})
  endif()
  if(arg_RANKS)
    target_link_libraries(${target} PRIVATE ${arg_LINK} test_mpi_main)
  else()
    target_link_libraries(${target} PRIVATE ${arg_LINK} test_serial_main)
    set(arg_RANKS 0)
  endif()

  set(filter_cpu "-*Gpu*.*")
  set(filter_gpu "*Gpu*.*")
  set(devices cpu)
  foreach(source IN LISTS arg_SOURCES arg_CUDA_SOURCES)
    file(STRINGS ${source} suites REGEX "TEST[A-Z_]*\\([A-Za-z]*Gpu")
    if(suites)
      set(devices cpu gpu)
    endif()
  endforeach()
  foreach(device IN LISTS devices)
    foreach(ranks IN LISTS arg_RANKS)
      set(test ${name}.${device})
      set(launch)
      if(ranks GREATER 0)
        string(APPEND test .np${ranks})
        set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS})
      endif()
      add_test(NAME ${test} COMMAND ${launch} $<TARGET_FILE:${target}> --gtest_filter=${filter_${device}})
      set_tests_properties(${test} PROPERTIES LABELS ${device} TIMEOUT ${arg_TIMEOUT}
        ENVIRONMENT "${MULTIGRAIN_TEST_ENVIRONMENT};MULTIGRAIN_MPIEXEC=${MPIEXEC_EXECUTABLE};MULTIGRAIN_SOURCE_DIR=${PROJECT_SOURCE_DIR}"
        SKIP_REGULAR_EXPRESSION "All selected tests were skipped")
      # A rank that waits by yielding starves beside a busy program, so only single ranks run side by side.
      if(NOT ranks EQUAL 1)
        set_tests_properties(${test} PROPERTIES RUN_SERIAL ON)
      endif()
      if(device STREQUAL gpu)
        # docs/library/halo.md says why. Not for all tests, since hwloc then ignores made-up topologies.
        set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT HWLOC_COMPONENTS=-opencl)
        set_property(GLOBAL APPEND PROPERTY multigrain_gpu_tests "${target} ${ranks}")
      endif()
    endforeach()
  endforeach()
endfunction()

# multigrain_python_test(NAME FILE [MODULE...]) runs pytest on FILE, with the programs on the PATH. It takes the
# system's Python if the first on the PATH lacks a module, as a version manager's may.
function(multigrain_python_test name file)
  set(python python3)
  execute_process(COMMAND ${python} -c "import importlib.util as u, sys; assert all(map(u.find_spec, sys.argv[1:]))"
                          pytest ${ARGN} RESULT_VARIABLE lacking OUTPUT_QUIET ERROR_QUIET)
  if(lacking)
    set(python /usr/bin/python3)
  endif()
  add_test(NAME ${name} COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES LABELS cpu TIMEOUT ${MULTIGRAIN_TEST_TIMEOUT}
    ENVIRONMENT "${MULTIGRAIN_TEST_ENVIRONMENT};MULTIGRAIN_BINARY_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/apps"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
endfunction()

# bin/gpu-tests.txt lists each program with GPU suites and its rank count, for scripts/gpu-test.
function(multigrain_list_gpu_tests)
  get_property(tests GLOBAL PROPERTY multigrain_gpu_tests)
  list(JOIN tests "\n" tests)
  file(WRITE ${PROJECT_BINARY_DIR}/bin/gpu-tests.txt "${tests}\n")
endfunction()
cmake_language(DEFER CALL multigrain_list_gpu_tests)
