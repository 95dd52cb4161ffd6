# multigrain::cluster_file gives other programs the drivers' reader of cluster files. It is a shared library with
# one public function, so they need none of the parser's packages to build.
set(reader input/cluster_file.cpp input/cluster_network.cpp input/entry.cpp input/entry_toml.cpp
           input/input_files.cpp input/text_file.cpp model/topology.cpp text/spelling.cpp text/units.cpp text/words.cpp)
list(TRANSFORM reader PREPEND ${PROJECT_SOURCE_DIR}/apps/common/)
set(target multigrain_cluster_file)
add_library(${target} SHARED read_cluster_file.cpp ${reader})
add_library(multigrain::cluster_file ALIAS ${target})
target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(${target} PUBLIC multigrain::meter
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus wx_base)
target_link_options(${target} PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
multigrain_compile_options(${target})
# It runs once, and builds several times faster at -O1.
target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug,None>>:-O1>)
set_target_properties(${target} PROPERTIES EXPORT_NAME cluster_file
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INSTALL_RPATH_USE_LINK_PATH ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(MULTIGRAIN_INSTALL)
  install(TARGETS ${target} EXPORT multigrain)
  configure_file(multigrain-cluster-file.pc.in multigrain-cluster-file.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/multigrain-cluster-file.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
