add_library(test_support STATIC process.cpp report.cpp scratch.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC multigrain::core GTest::gtest GTest::gmock)

foreach(kind serial mpi)
  add_library(test_${kind}_main STATIC ${kind}_main.cpp)
  target_link_libraries(test_${kind}_main PUBLIC test_support)
endforeach()

foreach(target test_support test_serial_main test_mpi_main)
  multigrain_compile_options(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
