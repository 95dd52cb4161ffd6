multigrain_test(halo LINK multigrain::halo RANKS 1 2 3 4 7
  SOURCES property_test.cpp random_case.cpp relay_test.cpp specimen.cpp)
# It touches every byte of every array, so it is worth optimising.
set_source_files_properties(specimen.cpp PROPERTIES COMPILE_OPTIONS -O2)
