# multigrain::pnetcdf, if PnetCDF is there, for this build and for projects that link multigrain::io.
find_path(MULTIGRAIN_PNETCDF_INCLUDE_DIR pnetcdf.h HINTS ${multigrain_pnetcdf_hint}/../include)
find_library(MULTIGRAIN_PNETCDF_LIBRARY pnetcdf HINTS ${multigrain_pnetcdf_hint})
if(MULTIGRAIN_PNETCDF_INCLUDE_DIR AND MULTIGRAIN_PNETCDF_LIBRARY AND NOT TARGET multigrain::pnetcdf)
  add_library(multigrain::pnetcdf UNKNOWN IMPORTED GLOBAL)
  set_target_properties(multigrain::pnetcdf PROPERTIES
    IMPORTED_LOCATION ${MULTIGRAIN_PNETCDF_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${MULTIGRAIN_PNETCDF_INCLUDE_DIR})
endif()
