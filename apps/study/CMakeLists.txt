# mg-study is this Python package, as one executable archive.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(WARNING "mg-study is left out, since it needs Python 3.10 or later")
  return()
endif()

set(staging ${CMAKE_CURRENT_BINARY_DIR}/archive)
set(program ${PROJECT_BINARY_DIR}/bin/mg-study)
set(versioned ${CMAKE_CURRENT_BINARY_DIR}/__init__.py)
configure_file(__init__.py ${versioned} @ONLY)
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.inc)
add_custom_command(OUTPUT ${program}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${staging}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${staging}/study ${PROJECT_BINARY_DIR}/bin
  COMMAND cp --parents ${modules} ${staging}/study
  COMMAND ${CMAKE_COMMAND} -E copy ${versioned} ${staging}/study
  # Python keeps no bytecode of an archive's modules. Another version of it falls back on their sources.
  COMMAND Python3::Interpreter -m compileall -q -b --invalidation-mode unchecked-hash -s ${staging} ${staging}
  COMMAND Python3::Interpreter -m zipapp ${staging} --main study.start:start --python "/usr/bin/env python3"
          --output ${program}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${modules} ${versioned}
  COMMENT "Packing mg-study" VERBATIM)
add_custom_target(study ALL DEPENDS ${program})
install(PROGRAMS ${program} TYPE BIN)
