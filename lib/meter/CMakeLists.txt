multigrain_library(meter
  SOURCES src/energy.cpp src/meter.cpp src/node_meter.cpp src/nvml.cpp src/rapl.cpp src/record.cpp src/site.cpp)
target_link_libraries(multigrain_meter PUBLIC multigrain::core PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
