# The extension multigrain._core. With links to the package's own files, it can be imported from this folder of
# the build: PYTHONPATH=build/python.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
if(MULTIGRAIN_APPS)
  list(FILTER sources EXCLUDE REGEX "/without_drivers\\.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/drivers[^/]*\\.cpp$")
endif()
nanobind_add_module(multigrain_python NB_SUPPRESS_WARNINGS ${sources})
multigrain_compile_options(multigrain_python)
target_link_libraries(multigrain_python PRIVATE multigrain::halo multigrain::meter multigrain::rng
                                                nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(MULTIGRAIN_HAS_CUDA)
  target_sources(multigrain_python PRIVATE src/random_gpu.cu)
  # The GPU rounds each product, as the CPU does.
  set_source_files_properties(src/random_gpu.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
endif()
if(MULTIGRAIN_APPS)
  target_sources(multigrain_python PRIVATE ${PROJECT_SOURCE_DIR}/apps/cluster_file/read_cluster_file.cpp)
  target_link_libraries(multigrain_python PRIVATE mg_jacobi mg_multisplit mg_pricer)
endif()
# CUDA's static runtime stays private, since CuPy brings its own.
target_link_options(multigrain_python PRIVATE LINKER:--exclude-libs,ALL)

set(package ${CMAKE_CURRENT_BINARY_DIR}/multigrain)
set_target_properties(multigrain_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/multigrain multigrain/*)
list(REMOVE_ITEM files __pycache__)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/multigrain/${file} ${package}/${file} SYMBOLIC)
endforeach()
install(TARGETS multigrain_python DESTINATION multigrain COMPONENT python EXCLUDE_FROM_ALL)

# The stub is kept in the sources, so that types can be checked without a build. This target renews it.
add_custom_target(multigrain_python_stub
  COMMAND ${Python_EXECUTABLE} -B -m nanobind.stubgen -q -i ${CMAKE_CURRENT_BINARY_DIR} -m multigrain._core
          -o ${CMAKE_CURRENT_SOURCE_DIR}/multigrain/_core.pyi
  DEPENDS multigrain_python VERBATIM)
