if(NOT MULTIGRAIN_APPS)
  return()
endif()
multigrain_test(pricer LINK mg_pricer RANKS 1
  SOURCES bias_bound_test.cpp book_test.cpp errors_test.cpp greeks_test.cpp models_test.cpp reference_test.cpp
          serial_test.cpp)
multigrain_test(pricer-market LINK mg_pricer RANKS 1 SOURCES carry_test.cpp quote_file_test.cpp step_weights_test.cpp surface_test.cpp)
multigrain_test(pricer-twins LINK mg_pricer RANKS 1 SOURCES twins_test.cpp tables_test.cpp)
multigrain_test(pricer-quote-vegas LINK mg_pricer RANKS 1 SOURCES quote_vega_test.cpp)
multigrain_test(pricer-shaped LINK mg_pricer RANKS 1 SOURCES kernel_cache_test.cpp shaped_test.cpp)
multigrain_test(pricer-hard LINK mg_pricer RANKS 1 SOURCES closed_forms.cpp coverage_test.cpp hard_trades_test.cpp)
multigrain_test(pricer-script LINK mg_pricer RANKS 1 SOURCES script_test.cpp script_language_test.cpp)
multigrain_test(pricer-script-layout LINK mg_pricer RANKS 1 3 SOURCES script_layout_test.cpp)
multigrain_test(pricer-layout LINK mg_pricer RANKS 1 2 3 7 SOURCES layout_test.cpp)
multigrain_test(pricer-solver LINK mg_pricer_solver RANKS 1 3 SOURCES solver_test.cpp)
multigrain_test(pricer-program LINK mg_common SOURCES market_program_test.cpp program_test.cpp)
add_dependencies(test-pricer-program mg-pricer)

# The narrower instruction sets, which this processor may not choose.
foreach(set baseline avx2)
  add_test(NAME pricer.${set} COMMAND test-pricer --gtest_filter=Serial.*:Greeks.*)
  add_test(NAME pricer-script.${set} COMMAND test-pricer-script --gtest_filter=ScriptLanguage.*:Scripts.Copies*)
  set_tests_properties(pricer.${set} pricer-script.${set} PROPERTIES LABELS cpu TIMEOUT 300
    ENVIRONMENT "${MULTIGRAIN_TEST_ENVIRONMENT};MULTIGRAIN_SIMD=${set}")
endforeach()
