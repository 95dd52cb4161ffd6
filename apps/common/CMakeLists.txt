# All that a solver may use of what the programs share.
file(GLOB sources CONFIGURE_DEPENDS model/*.cpp solver/*.cpp text/*.cpp)
multigrain_app_library(solver_base SOURCES ${sources} LINK multigrain::meter fmt::fmt nlohmann_json::nlohmann_json
  ${CMAKE_DL_LIBS})
add_subdirectory(expression)
add_subdirectory(jit)

file(GLOB sources CONFIGURE_DEPENDS checkpoint/*.cpp cli/*.cpp input/*.cpp output/*.cpp process/*.cpp program/*.cpp
     run/*.cpp)
multigrain_app_library(common SOURCES ${sources}
  LINK mg_solver_base multigrain::balance multigrain::halo multigrain::io)
target_link_libraries(mg_common
  PRIVATE Boost::program_options tomlplusplus::tomlplusplus absl::time PNG::PNG wx_base mg_trace)
set_source_files_properties(cli/examples.cpp PROPERTIES COMPILE_DEFINITIONS "${ways_to_examples}")
add_subdirectory(chart)

# Writes MPI traces. It also goes into the library that mg-monitor loads into other people's programs.
if(TARGET OTF2::OTF2)
  multigrain_app_library(trace SOURCES trace/archive.cpp trace/definitions.cpp trace/events.cpp LINK multigrain::portable)
  target_link_libraries(mg_trace PRIVATE OTF2::OTF2)
else()
  multigrain_app_library(trace SOURCES trace/archive_absent.cpp LINK multigrain::portable)
  target_compile_options(mg_trace PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-unused-private-field>)
endif()
set_target_properties(mg_trace PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_compile_options(mg_trace PRIVATE -fno-sanitize=all)
