multigrain_app_library(common
  SOURCES balancer.cpp calibration_file.cpp cluster_file.cpp command_line.cpp csv.cpp driver.cpp entry.cpp
          csv_cells.cpp spelling.cpp
          entry_json.cpp entry_toml.cpp flags.cpp output_file.cpp parallel_netcdf.cpp picture.cpp power_trace.cpp
          progress.cpp rank_power.cpp run.cpp summary.cpp text_file.cpp words.cpp
  LINK multigrain::balance multigrain::halo multigrain::meter fmt::fmt nlohmann_json::nlohmann_json)
target_sources(mg_common PRIVATE block_reader.cpp checkpoint_file.cpp checkpointer.cpp)
target_link_libraries(mg_common
  PRIVATE Boost::program_options tomlplusplus::tomlplusplus PNG::PNG PkgConfig::PnetCDF)
target_sources(mg_common PRIVATE examples.cpp)
set_source_files_properties(examples.cpp PROPERTIES COMPILE_DEFINITIONS "${ways_to_examples}")
if(MULTIGRAIN_ICONV)
  target_link_libraries(mg_common PRIVATE ${MULTIGRAIN_ICONV})
endif()
