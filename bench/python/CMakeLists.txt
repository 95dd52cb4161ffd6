if(NOT TARGET multigrain_python)
  return()
endif()

add_library(bench-python-exchange MODULE exchange.cpp)
target_link_libraries(bench-python-exchange PRIVATE multigrain::halo)
target_link_options(bench-python-exchange PRIVATE LINKER:--exclude-libs,ALL)
multigrain_compile_options(bench-python-exchange)
set_target_properties(bench-python-exchange PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
