# mg-gpu-server and mg-remote, and the libraries that mg-remote preloads. Without OpenSSL or a recent CUDA toolkit,
# the programs only name what is missing.
multigrain_app_library(remote_cli SOURCES cli/run_main.cpp LINK mg_common)
find_package(OpenSSL 3.0 QUIET)
if(NOT MULTIGRAIN_HAS_CUDA OR CUDAToolkit_VERSION VERSION_LESS 12.8 OR NOT TARGET CUDA::cuda_driver
   OR NOT TARGET CUDA::cublas)
  set(lacks "the CUDA toolkit, 12.8 or later, with cuBLAS")
elseif(NOT OpenSSL_FOUND)
  set(lacks libssl-dev)
endif()

function(multigrain_remote_program name main library)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE mg_remote_cli ${library})
  target_link_options(${name} PRIVATE LINKER:--as-needed)
  multigrain_compile_options(${name})
  multigrain_use_shared_cuda_runtime(${name})
  install(TARGETS ${name})
endfunction()

if(DEFINED lacks)
  multigrain_app_library(remote_absent SOURCES cli/absent.cpp link/endpoint.cpp LINK mg_common)
  target_compile_definitions(mg_remote_absent PRIVATE MULTIGRAIN_REMOTE_LACKS="${lacks}")
  multigrain_remote_program(mg-gpu-server cli/server_main.cpp mg_remote_absent)
  multigrain_remote_program(mg-remote cli/remote_main.cpp mg_remote_absent)
  return()
endif()

# What both ends use. It goes into other people's programs, which have no sanitizer's library.
multigrain_app_library(remote_link
  SOURCES link/channel.cpp link/endpoint.cpp link/key.cpp protocol/calls.cpp protocol/code_size.cpp
          client/greeting.cpp client/settings.cpp
  LINK multigrain::portable CUDA::toolkit OpenSSL::SSL)
set_target_properties(mg_remote_link PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(mg_remote_link PRIVATE -fno-sanitize=all)

multigrain_app_library(remote_server
  SOURCES cli/server.cpp server/connection.cpp server/device_memory.cpp server/libraries.cpp server/listener.cpp
          server/loaded_code.cpp server/make_call.cpp server/pending_work.cpp server/session.cpp
  LINK mg_remote_link multigrain::core Threads::Threads ${CMAKE_DL_LIBS})
multigrain_remote_program(mg-gpu-server cli/server_main.cpp mg_remote_server)

# mg-remote finds its libraries from its own folder, installed or in the build.
set(installed ${CMAKE_INSTALL_LIBDIR}/multigrain/remote)
set(built ../lib/multigrain/remote)
file(RELATIVE_PATH to_installed ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/multigrain/remote)
set(major ${CUDAToolkit_VERSION_MAJOR})
multigrain_app_library(remote_launcher SOURCES cli/launcher.cpp LINK mg_remote_link mg_common)
target_compile_definitions(mg_remote_launcher PRIVATE
  MULTIGRAIN_INSTALLED_CLIENT="${to_installed}" MULTIGRAIN_BUILT_CLIENT="${built}"
  MULTIGRAIN_CLIENT_LIBRARIES="libcudart.so.${major}:libcublas.so.${major}:libcuda.so.1")
multigrain_remote_program(mg-remote cli/remote_main.cpp mg_remote_launcher)

# Declares the replacement of one of NVIDIA's libraries: it has the name, the symbols and their version of the real one.
function(multigrain_client_library library version real)
  get_target_property(real ${real} IMPORTED_LOCATION)
  execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${real} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " [TW] (__)?cu[A-Za-z0-9_]+" functions "${symbols}")
  list(REMOVE_DUPLICATES functions)
  list(TRANSFORM functions REPLACE " . (.+)" "X(\\1)")
  list(JOIN functions "\n" functions)
  configure_file(preload/refusals.cpp.in ${library}_refusals.cpp @ONLY)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${library}_refusals.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
  set(tag lib${library}.so.${version})
  if(library STREQUAL cuda) # The driver's symbols have no version.
    set(tag "")
  endif()
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${library}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "${tag} { global: cu*; __cuda*; multigrain_remote_*; local: *; };\n")

  set(target mg-remote-${library})
  add_library(${target} SHARED ${ARGN} ${CMAKE_CURRENT_BINARY_DIR}/${library}_refusals.cpp)
  multigrain_compile_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/apps)
  target_link_libraries(${target} PRIVATE CUDA::toolkit Boost::headers ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-semantic-interposition)
  target_link_options(${target} PRIVATE -fno-sanitize=all
    LINKER:--as-needed,--no-undefined,-Bsymbolic-functions,--version-script=${script})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${library} SOVERSION ${version} INSTALL_RPATH $ORIGIN
    LINK_DEPENDS ${script} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${built})
  add_dependencies(mg-remote ${target})
  install(TARGETS ${target} LIBRARY DESTINATION ${installed})
endfunction()

multigrain_client_library(cudart ${major} CUDA::cudart
  client/copies.cpp client/device.cpp client/diagnostics.cpp client/forward.cpp client/gpus.cpp client/graphs.cpp
  client/kernels.cpp client/link.cpp client/memory.cpp preload/nvml.cpp preload/runtime_devices.cpp
  preload/runtime_errors.cpp preload/runtime_kernels.cpp preload/runtime_memory.cpp preload/runtime_streams.cpp)
target_link_libraries(mg-remote-cudart PRIVATE mg_remote_link Threads::Threads)
multigrain_client_library(cublas ${major} CUDA::cublas preload/blas.cpp)
multigrain_client_library(cuda 1 CUDA::cuda_driver preload/driver.cpp)
target_link_libraries(mg-remote-cublas PRIVATE mg-remote-cudart)
target_link_libraries(mg-remote-cuda PRIVATE mg-remote-cudart)
