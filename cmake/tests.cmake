find_package(GTest REQUIRED)
find_program(MULTIGRAIN_SETSID setsid REQUIRED)
set(MULTIGRAIN_TEST_TIMEOUT 300 CACHE STRING "The seconds that a test program may take")

# The settings of Open MPI and MPICH for many ranks on few cores, as any user. hwloc's plugins for OpenCL and X11
# would take a third of each launch.
set(MULTIGRAIN_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_pml=ob1
    OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_odls_base_sigkill_timeout=0
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
    MPIR_CVAR_ENABLE_HEAVY_YIELD=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16
    OMP_WAIT_POLICY=passive HWLOC_PLUGINS_BLACKLIST=hwloc_opencl,hwloc_gl)

# multigrain_command_test(NAME COMMAND ... [LABEL gpu] [TIMEOUT seconds] [ENVIRONMENT NAME=VALUE...]) adds a CTest
# test, which status 77 skips. Give a long one the property COST, in rough seconds, so that it starts early.
#
# Tests run side by side, each in a session of its own. Linux shares the cores evenly among sessions, whereas within
# one, a rank that waits by yielding starves beside a busy program.
function(multigrain_command_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL;TIMEOUT" "COMMAND;ENVIRONMENT")
  if(NOT arg_LABEL)
    set(arg_LABEL cpu)
  endif()
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT ${MULTIGRAIN_TEST_TIMEOUT})
  endif()
  add_test(NAME ${name} COMMAND ${MULTIGRAIN_SETSID} --wait ${arg_COMMAND})
  set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL} TIMEOUT ${arg_TIMEOUT} SKIP_RETURN_CODE 77)
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${MULTIGRAIN_TEST_ENVIRONMENT} MULTIGRAIN_MPIEXEC=${MPIEXEC_EXECUTABLE}
               MULTIGRAIN_SOURCE_DIR=${PROJECT_SOURCE_DIR} ${arg_ENVIRONMENT})
endfunction()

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
      multigrain_command_test(${test} LABEL ${device} TIMEOUT ${arg_TIMEOUT}
        COMMAND ${launch} $<TARGET_FILE:${target}> --gtest_filter=${filter_${device}})
      set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION "All selected tests were skipped")
      if(device STREQUAL cpu AND ranks GREATER 1)
        # Ranks that exchange messages all the time get on only while all of them run.
        set_tests_properties(${test} PROPERTIES RUN_SERIAL ON)
      elseif(device STREQUAL gpu)
        set_tests_properties(${test} PROPERTIES RESOURCE_LOCK gpu)
        # docs/library/halo.md says why. Not for all tests, since hwloc then ignores made-up topologies.
        set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT HWLOC_COMPONENTS=-opencl)
        set_property(GLOBAL APPEND PROPERTY multigrain_gpu_tests "${target} ${ranks}")
      endif()
    endforeach()
  endforeach()
endfunction()

# multigrain_python_test(NAME FILE [MODULE...]) runs pytest on FILE, with the programs on the PATH. If the first
# Python on the PATH lacks a module, as a version manager's may, the system's takes its place there.
function(multigrain_python_test name file)
  string(JOIN - modules pytest ${ARGN})
  get_property(lacking GLOBAL PROPERTY multigrain_python_lacks_${modules})
  if("${lacking}" STREQUAL "")
    execute_process(COMMAND python3 -c "import importlib.util as u, sys; assert all(map(u.find_spec, sys.argv[1:]))"
                            pytest ${ARGN} RESULT_VARIABLE lacking OUTPUT_QUIET ERROR_QUIET)
    set_property(GLOBAL PROPERTY multigrain_python_lacks_${modules} ${lacking})
  endif()
  set(python python3)
  set(folders ${PROJECT_BINARY_DIR}/bin)
  if(lacking)
    set(python /usr/bin/python3)
    set(link_folder ${PROJECT_BINARY_DIR}/tests/system-python)
    file(MAKE_DIRECTORY ${link_folder})
    file(CREATE_LINK ${python} ${link_folder}/python3 SYMBOLIC)
    string(APPEND folders :${link_folder})
  endif()
  multigrain_command_test(${name} COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file}
    ENVIRONMENT MULTIGRAIN_BINARY_DIR=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_SOURCE_DIR}/apps)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${folders})
endfunction()

# multigrain_stand_in(NAME SOURCE) builds bin/NAME.so. It takes the place of a system's library, and like that
# is built without sanitizers.
function(multigrain_stand_in name source)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  multigrain_compile_options(${name})
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
endfunction()

# bin/gpu-tests.txt lists each program with GPU suites and its rank count, for scripts/gpu-test.
function(multigrain_list_gpu_tests)
  get_property(tests GLOBAL PROPERTY multigrain_gpu_tests)
  list(JOIN tests "\n" tests)
  file(WRITE ${PROJECT_BINARY_DIR}/bin/gpu-tests.txt "${tests}\n")
endfunction()
cmake_language(DEFER CALL multigrain_list_gpu_tests)
