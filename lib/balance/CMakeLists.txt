multigrain_library(balance SOURCES src/calibration.cpp src/quickest.cpp src/splitter.cpp src/thriftiest.cpp src/work_queue.cpp)
target_link_libraries(multigrain_balance PUBLIC multigrain::core)
