# Installs the examples, and sets `ways_to_examples`: the definitions by which a program finds them from its own
# folder, installed or in the build.
set(installed ${CMAKE_INSTALL_FULL_DATADIR}/multigrain/examples)
file(RELATIVE_PATH installed ${CMAKE_INSTALL_FULL_BINDIR} ${installed})
set(ways_to_examples MULTIGRAIN_INSTALLED_EXAMPLES="${installed}"
                     MULTIGRAIN_BUILT_EXAMPLES="../share/multigrain/examples")

if(MULTIGRAIN_APPS)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/multigrain)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/share/multigrain/examples SYMBOLIC)
endif()
if(MULTIGRAIN_INSTALL)
  install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/multigrain PATTERN demo.args EXCLUDE)
endif()
