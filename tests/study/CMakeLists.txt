if(NOT TARGET study)
  return()
endif()

# The first Python that has what mg-study and its tests need. A version manager's may lack it.
set(python python3)
execute_process(COMMAND ${python} -c "import importlib.util as u; assert all(map(u.find_spec, ('pytest', 'scipy', 'matplotlib')))"
                RESULT_VARIABLE lacking OUTPUT_QUIET ERROR_QUIET)
if(lacking)
  set(python /usr/bin/python3)
endif()

foreach(part launch run report predict formats study_file)
  add_test(NAME study.${part} COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_${part}.py)
  set_tests_properties(study.${part} PROPERTIES LABELS cpu TIMEOUT 300
    ENVIRONMENT "${MULTIGRAIN_TEST_ENVIRONMENT};PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts/study"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin)
endforeach()
