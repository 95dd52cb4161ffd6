# mg-study is the Python package in scripts/study, as one executable archive.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  message(WARNING "mg-study is left out, since it needs Python 3.10 or later")
  return()
endif()

set(source ${PROJECT_SOURCE_DIR}/scripts/study)
set(staging ${CMAKE_CURRENT_BINARY_DIR}/archive)
set(program ${PROJECT_BINARY_DIR}/bin/mg-study)
file(GLOB modules CONFIGURE_DEPENDS ${source}/mg_study/*.py)
configure_file(${source}/mg_study/__init__.py __init__.py @ONLY)
add_custom_command(OUTPUT ${program}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${staging}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${staging}/mg_study ${PROJECT_BINARY_DIR}/bin
  COMMAND ${CMAKE_COMMAND} -E copy ${source}/__main__.py ${staging}/start.py
  COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/__main__.py ${staging}
  COMMAND ${CMAKE_COMMAND} -E copy ${modules} __init__.py ${staging}/mg_study
  COMMAND Python3::Interpreter -m zipapp ${staging} --python "/usr/bin/env python3" --output ${program}
  DEPENDS __main__.py ${source}/__main__.py ${modules} ${CMAKE_CURRENT_BINARY_DIR}/__init__.py
  COMMENT "Packing mg-study" VERBATIM)
add_custom_target(study ALL DEPENDS ${program})
install(PROGRAMS ${program} TYPE BIN)
