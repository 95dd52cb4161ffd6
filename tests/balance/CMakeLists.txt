multigrain_test(splitter LINK multigrain::balance SOURCES example_test.cpp splitter_test.cpp)
add_dependencies(test-splitter mg-example-mandelbrot)
multigrain_test(balance LINK multigrain::balance RANKS 1 2 3 4 7 SOURCES calibration_test.cpp work_queue_test.cpp)
