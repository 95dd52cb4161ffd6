# Declares multigrain::halo_fortran if the project has enabled Fortran. A compiled module suits one compiler
# only, so each project builds its own from the source.
function(multigrain_add_fortran_module source)
  if(NOT CMAKE_Fortran_COMPILER_LOADED OR TARGET multigrain::halo_fortran)
    return()
  endif()
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/multigrain-modules)
  add_library(multigrain_halo_fortran STATIC EXCLUDE_FROM_ALL ${source})
  add_library(multigrain::halo_fortran ALIAS multigrain_halo_fortran)
  set_target_properties(multigrain_halo_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${modules}
                        POSITION_INDEPENDENT_CODE ON)
  target_include_directories(multigrain_halo_fortran INTERFACE $<BUILD_INTERFACE:${modules}>)
  target_link_libraries(multigrain_halo_fortran PRIVATE multigrain::halo)
endfunction()
