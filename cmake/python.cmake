# Finds Python and nanobind. The environment that scripts/python-environment makes in the build folder comes first.
if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_BINARY_DIR}/venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/venv/bin/python)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG QUIET HINTS ${nanobind_hint})
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "MULTIGRAIN_PYTHON needs nanobind 3.1, which ${Python_EXECUTABLE} lacks. Install it with pip, "
                      "or run: scripts/python-environment ${PROJECT_BINARY_DIR}/venv")
endif()
