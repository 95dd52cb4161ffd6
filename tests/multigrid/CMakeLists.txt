multigrain_test(multigrid LINK multigrain::multigrid RANKS 1 3 4 SOURCES layout_test.cpp misuse_test.cpp solver_test.cpp
                                                                         specimen.cpp)
# It touches every node, so it is worth optimising.
set_source_files_properties(specimen.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The narrower instruction sets must give the bits that layout_test.cpp holds.
foreach(set baseline avx2)
  add_test(NAME multigrid.cpu.${set} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 1 ${MPIEXEC_PREFLAGS}
                                             $<TARGET_FILE:test-multigrid> --gtest_filter=*InstructionSet*)
  set_tests_properties(multigrid.cpu.${set} PROPERTIES LABELS cpu TIMEOUT ${MULTIGRAIN_TEST_TIMEOUT}
                       ENVIRONMENT "${MULTIGRAIN_TEST_ENVIRONMENT};MULTIGRAIN_SIMD=${set}")
endforeach()
