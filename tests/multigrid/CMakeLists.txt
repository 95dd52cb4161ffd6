multigrain_test(multigrid LINK multigrain::multigrid RANKS 1 3 4 SOURCES layout_test.cpp misuse_test.cpp solver_test.cpp
                                                                         specimen.cpp)
# It touches every node, so it is worth optimising.
set_source_files_properties(specimen.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(mg-multigrid-checksums checksums.cpp)
target_link_libraries(mg-multigrid-checksums PRIVATE multigrain::multigrid)
multigrain_compile_options(mg-multigrid-checksums)
multigrain_test(multigrid-programs SOURCES programs_test.cpp)
add_dependencies(test-multigrid-programs mg-multigrid-checksums)
