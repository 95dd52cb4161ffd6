# kernels.cpp is built as a user's kernels are. The tests' own loops get the plain C++ compiler.
multigrain_test(loops LINK multigrain::halo RANKS 1 3 4 SOURCES array_test.cpp for_each_test.cpp reduce_test.cpp)
multigrain_kernel_sources(test-loops kernels.cpp)

if(TARGET mg-example-shallow-water)
  multigrain_test(shallow-water SOURCES shallow_water_test.cpp LINK nlohmann_json::nlohmann_json)
  add_dependencies(test-shallow-water mg-example-shallow-water)
endif()
