if(NOT MULTIGRAIN_APPS)
  return()
endif()
# A driver that fails on request.
add_executable(failing-driver failing_driver.cpp)
target_link_libraries(failing-driver PRIVATE mg_common)
multigrain_compile_options(failing-driver)

multigrain_test(common LINK mg_common SOURCES csv_test.cpp driver_test.cpp entry_test.cpp files_test.cpp)
add_dependencies(test-common failing-driver)
