file(GLOB sources CONFIGURE_DEPENDS model/*.cpp solver/*.cpp)
list(FILTER sources EXCLUDE REGEX "/fabric_[a-z]+\\.cpp$")
multigrain_app_library(simulate_solver SOURCES ${sources} LINK mg_solver_base absl::flat_hash_map)
if(TARGET PkgConfig::SimGrid)
  target_sources(mg_simulate_solver PRIVATE solver/fabric_simgrid.cpp)
  target_link_libraries(mg_simulate_solver PRIVATE PkgConfig::SimGrid)
  set_source_files_properties(solver/fabric_simgrid.cpp PROPERTIES
    COMPILE_OPTIONS -Wno-deprecated-declarations SKIP_UNITY_BUILD_INCLUSION ON)
else()
  target_sources(mg_simulate_solver PRIVATE solver/fabric_absent.cpp)
endif()

multigrain_app_library(simulate SOURCES cli/options.cpp cli/scenario.cpp files/record.cpp files/summary.cpp
  LINK mg_common mg_simulate_solver)
if(TARGET OTF2::OTF2)
  target_sources(mg_simulate PRIVATE files/archive.cpp files/collective_matching.cpp files/definitions.cpp
    files/message_matching.cpp files/rank_log.cpp files/trace.cpp)
  target_link_libraries(mg_simulate PRIVATE OTF2::OTF2)
else()
  target_sources(mg_simulate PRIVATE files/trace_absent.cpp)
endif()
multigrain_driver(simulate cli/main.cpp)
