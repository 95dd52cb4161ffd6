if(NOT MULTIGRAIN_APPS)
  return()
endif()
multigrain_test(jacobi LINK mg_jacobi RANKS 1 2 3 4 7 SOURCES layout_test.cpp reference.cpp)
multigrain_test(jacobi-solver LINK mg_jacobi_solver RANKS 1 3 SOURCES solver_test.cpp)
multigrain_test(jacobi-accuracy LINK mg_jacobi RANKS 1
  SOURCES accuracy_test.cpp block_test.cpp grid_error_test.cpp materials_test.cpp plate_test.cpp reference.cpp thin_feature_test.cpp)
multigrain_test(jacobi-program LINK mg_common SOURCES precision_test.cpp program_test.cpp refusal_test.cpp sharing_test.cpp)
add_dependencies(test-jacobi-program mg-jacobi)
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)

# The narrower instruction sets, which this processor would not choose.
foreach(set baseline avx2)
  multigrain_command_test(jacobi.${set} COMMAND $<TARGET_FILE:test-jacobi> --gtest_filter=-*Gpu*.*
                          ENVIRONMENT MULTIGRAIN_SIMD=${set})
endforeach()
