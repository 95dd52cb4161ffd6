find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT TARGET study)
  return()
endif()

foreach(part layers public_names)
  add_test(NAME design.${part} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${part}.py)
  set_tests_properties(design.${part} PROPERTIES LABELS cpu TIMEOUT 120 SKIP_REGULAR_EXPRESSION "OK \\(skipped"
    ENVIRONMENT MULTIGRAIN_PROGRAMS=${PROJECT_BINARY_DIR}/bin)
endforeach()
