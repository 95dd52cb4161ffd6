# What other projects get: the installed files, a CMake package, a pkg-config file and a Debian package.
# A library under lib/ is picked up by itself.

set(libraries)
file(GLOB lists ${PROJECT_SOURCE_DIR}/lib/*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(APPEND libraries ${targets})
  list(APPEND header_folders ${folder}/include/)
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/cuda_usage.cmake)
multigrain_extend_usage_to_cuda(multigrain_portable multigrain_core)
include(${CMAKE_CURRENT_LIST_DIR}/kernel_sources.cmake)
if(MULTIGRAIN_HAS_CUDA)
  multigrain_note_cuda("${CMAKE_CUDA_COMPILER}" "${CMAKE_CUDA_ARCHITECTURES}")
endif()
include(${CMAKE_CURRENT_LIST_DIR}/fortran.cmake)
foreach(part halo io)
  if(TARGET multigrain_${part})
    list(APPEND fortran_sources ${PROJECT_SOURCE_DIR}/lib/${part}/fortran/multigrain_${part}.f90)
    multigrain_add_fortran_module(${part} ${PROJECT_SOURCE_DIR}/lib/${part}/fortran/multigrain_${part}.f90)
  endif()
endforeach()

if(NOT MULTIGRAIN_INSTALL)
  # Inside another project, only what that project links is built.
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${libraries} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  return()
endif()

set(staging ${PROJECT_BINARY_DIR}/package)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/multigrain)
set(fortran_folder ${CMAKE_INSTALL_DATADIR}/multigrain/fortran)
install(TARGETS ${libraries} EXPORT multigrain)
install(DIRECTORY ${header_folders} TYPE INCLUDE)
install(FILES ${fortran_sources} DESTINATION ${fortran_folder})
install(FILES LICENSE TYPE DOC RENAME copyright)
if(EXISTS ${PROJECT_SOURCE_DIR}/docs)
  file(GLOB_RECURSE manual CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*)
  file(RELATIVE_PATH to_examples ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/multigrain/examples)
  file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  add_custom_command(OUTPUT ${staging}/manual/README.md
    COMMAND ${CMAKE_COMMAND} -Dsource=${PROJECT_SOURCE_DIR} -Dout=${staging}/manual -Dto_examples=${to_examples}
            -Dto_headers=${to_headers} -P ${CMAKE_CURRENT_LIST_DIR}/manual.cmake
    DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${manual}
            ${CMAKE_CURRENT_LIST_DIR}/manual.cmake
    COMMENT "Preparing the manual" VERBATIM)
  add_custom_target(multigrain_manual ALL DEPENDS ${staging}/manual/README.md)
  install(DIRECTORY ${staging}/manual/ TYPE DOC)
endif()

file(CONFIGURE OUTPUT ${staging}/installed.hpp CONTENT [[
// How the installed libraries were built.
#pragma once
#cmakedefine01 MULTIGRAIN_HAS_CUDA
#define MULTIGRAIN_VERSION "@PROJECT_VERSION@"
]])
install(FILES ${staging}/installed.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/multigrain/core)

# find_package(multigrain)
cmake_path(GET MULTIGRAIN_HWLOC_LIBRARY PARENT_PATH hwloc_folder)
get_filename_component(pnetcdf_folder "${MULTIGRAIN_PNETCDF_LIBRARY}" DIRECTORY)
include(CMakePackageConfigHelpers)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/multigrain-config.cmake.in
  ${staging}/multigrain-config.cmake INSTALL_DESTINATION ${package_folder} PATH_VARS fortran_folder)
write_basic_package_version_file(${staging}/multigrain-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT multigrain NAMESPACE multigrain:: FILE multigrain-targets.cmake DESTINATION ${package_folder})
install(FILES ${staging}/multigrain-config.cmake ${staging}/multigrain-config-version.cmake
              ${CMAKE_CURRENT_LIST_DIR}/cuda_usage.cmake ${CMAKE_CURRENT_LIST_DIR}/fortran.cmake
              ${CMAKE_CURRENT_LIST_DIR}/hwloc.cmake ${CMAKE_CURRENT_LIST_DIR}/pnetcdf.cmake
              ${CMAKE_CURRENT_LIST_DIR}/kernel_sources.cmake
        DESTINATION ${package_folder})

# pkg-config. A static library comes before those that it uses, and only these are used by others.
list(REMOVE_ITEM libraries multigrain_halo_opencl multigrain_io multigrain_halo multigrain_core multigrain_portable)
list(APPEND libraries multigrain_halo multigrain_core multigrain_portable)
list(TRANSFORM libraries PREPEND -l OUTPUT_VARIABLE link_flags)
list(APPEND link_flags -L${hwloc_folder} -lhwloc)
if(MULTIGRAIN_HAS_CUDA)
  get_target_property(runtime CUDA::cudart_static IMPORTED_LOCATION)
  cmake_path(GET runtime PARENT_PATH runtime_folder)
  list(APPEND link_flags -L${runtime_folder} [[-l${cuda_runtime}]])
  if(MULTIGRAIN_APPS)
    get_target_property(runtime CUDA::cudart IMPORTED_LOCATION)
    file(REAL_PATH ${runtime} runtime)
    install(FILES ${runtime} DESTINATION ${CMAKE_INSTALL_LIBDIR}/multigrain
            RENAME libcudart.so.${CUDAToolkit_VERSION_MAJOR})
  endif()
endif()
list(JOIN link_flags " " link_flags)
file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
foreach(kind LIBDIR INCLUDEDIR DATADIR)
  file(RELATIVE_PATH relative_${kind} ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_${kind}})
endforeach()
function(multigrain_install_pkg_config name compile_flags thread_flags)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/multigrain.pc.in ${staging}/${name}.pc @ONLY)
  install(FILES ${staging}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  # The files have a twin of each, so that only their users link PnetCDF.
  if(TARGET multigrain_io AND NOT name MATCHES "-io")
    string(REPLACE multigrain multigrain-io name ${name})
    set(link_flags "-lmultigrain_io ${link_flags} -L${pnetcdf_folder} -lpnetcdf")
    set(more_modules " \${prefix}/${relative_DATADIR}/multigrain/fortran/multigrain_io.f90")
    multigrain_install_pkg_config(${name} "${compile_flags}" "${thread_flags}")
  endif()
endfunction()
# No spelling of OpenMP's flag suits both nvcc and other compilers.
# Clang's runtime is named, since gfortran or GCC may be the one that links.
set(omp_runtime "")
if(OpenMP_omp_LIBRARY)
  cmake_path(GET OpenMP_omp_LIBRARY PARENT_PATH omp_folder)
  set(omp_runtime "-L${omp_folder} -lomp")
endif()
multigrain_install_pkg_config(multigrain -fopenmp "${omp_runtime} -fopenmp -pthread")
multigrain_install_pkg_config(multigrain-cuda "-std=c++20 -Xcompiler=-fopenmp"
                              "${omp_runtime} -Xcompiler=-fopenmp,-pthread")
if(TARGET multigrain_halo_opencl)
  set(link_flags "-lmultigrain_halo_opencl ${link_flags} -lOpenCL")
  multigrain_install_pkg_config(multigrain-opencl -fopenmp "${omp_runtime} -fopenmp -pthread")
endif()

# cpack
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Multigrain project" CACHE STRING "The Debian package's maintainer")
  set(CPACK_PACKAGE_DESCRIPTION "Static libraries for C++, C and Fortran, and the drivers that use them.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(MPI_CXX_LIBRARIES MATCHES mpich)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, libhwloc-dev, nlohmann-json3-dev, libmpich-dev")
  else()
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++, libhwloc-dev, nlohmann-json3-dev, libopenmpi-dev")
  endif()
  if(TARGET multigrain_io)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libpnetcdf-dev)
  endif()
  if(MULTIGRAIN_APPS)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
           ", python3 (>= 3.10), python3 (>= 3.11) | python3-tomli, python3-numpy, python3-scipy, python3-matplotlib"
           ", python3-bs4 (>= 4.10), libudunits2-data, tzdata")
    list(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS "libopenblas0 | libblas.so.3")
    list(JOIN CPACK_DEBIAN_PACKAGE_RECOMMENDS ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
  endif()
  include(CPack)
endif()
