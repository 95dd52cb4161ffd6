add_executable(bench-multigrid main.cpp)
target_link_libraries(bench-multigrid PRIVATE multigrain::multigrid)
multigrain_compile_options(bench-multigrid)
