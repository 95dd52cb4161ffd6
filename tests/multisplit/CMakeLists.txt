if(NOT MULTIGRAIN_APPS)
  return()
endif()
add_library(test_multisplit_support STATIC solve.cpp)
target_link_libraries(test_multisplit_support PUBLIC mg_multisplit test_support)
multigrain_compile_options(test_multisplit_support)
target_compile_options(test_multisplit_support PRIVATE -O0)

multigrain_test(multisplit
  SOURCES case_test.cpp expression_test.cpp faults_test.cpp forcing_test.cpp fields_test.cpp references_test.cpp scheme_test.cpp
          netcdf_forms_test.cpp series_file_test.cpp
  LINK test_multisplit_support RANKS 1)
multigrain_test(multisplit-layouts SOURCES layouts_test.cpp LINK test_multisplit_support RANKS 2 3 7)
multigrain_test(multisplit-driver SOURCES driver_test.cpp LINK mg_multisplit)
add_dependencies(test-multisplit-driver mg-multisplit)
set_target_properties(test-multisplit PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
