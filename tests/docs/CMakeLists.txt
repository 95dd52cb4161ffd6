if(NOT TARGET study OR NOT MULTIGRAIN_INSTALL)
  return()
endif()

multigrain_python_test(docs.text test_text.py markdown_it)
multigrain_python_test(docs.commands test_commands.py markdown_it)
multigrain_python_test(docs.release test_release.py markdown_it)
set_tests_properties(docs.commands docs.release PROPERTIES COST 80 TIMEOUT 600)
