if(NOT TARGET multigrain_python)
  return()
endif()

add_executable(test-python-streams streams.cpp)
target_link_libraries(test-python-streams PRIVATE multigrain::rng)
multigrain_compile_options(test-python-streams)

# multigrain_package_test(NAME FILE... [RANKS count]) runs pytest with the package's interpreter. The tests with
# "cupy" in their names are left to scripts/gpu-test.
function(multigrain_package_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RANKS" "")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ OUTPUT_VARIABLE files)
  set(launch)
  if(arg_RANKS)
    set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS} ${MPIEXEC_PREFLAGS})
  endif()
  multigrain_command_test(python.${name}
    COMMAND ${launch} ${Python_EXECUTABLE} -B -m pytest -q -x -p no:cacheprovider -k "not cupy" ${files}
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python MULTIGRAIN_BINARY_DIR=${PROJECT_BINARY_DIR})
  set_tests_properties(python.${name} PROPERTIES ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
  if(arg_RANKS)
    set_tests_properties(python.${name} PROPERTIES RUN_SERIAL ON)
  endif()
endfunction()

multigrain_package_test(library test_halo.py test_meter.py test_rng.py)
multigrain_package_test(library.np3 test_halo.py test_meter.py RANKS 3)
multigrain_package_test(docs ../docs/test_python.py)
if(MULTIGRAIN_APPS)
  multigrain_package_test(drivers drivers)
endif()
multigrain_package_test(mpi test_mpi.py)
multigrain_package_test(types test_types.py)
