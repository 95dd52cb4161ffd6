if(NOT TARGET mg-simulate OR NOT TARGET PkgConfig::SimGrid OR NOT TARGET OTF2::OTF2)
  return()
endif()
multigrain_test(simulate LINK mg_simulate OTF2::OTF2
  SOURCES collectives_test.cpp messages_test.cpp program_test.cpp refusals_test.cpp sleep_test.cpp topology_test.cpp
          trace_writer.cpp)
add_dependencies(test-simulate mg-simulate)
