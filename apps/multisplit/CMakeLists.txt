pkg_check_modules(NetCDF REQUIRED IMPORTED_TARGET GLOBAL netcdf)

multigrain_app_library(multisplit
  SOURCES command.cpp report.cpp simulation.cpp trials.cpp
          files/checkpoint.cpp files/exports.cpp files/field_output.cpp model/netcdf_reader.cpp
          kernels/cpu_backend.cpp
          model/calendar.cpp model/case.cpp model/discretisation.cpp model/expression.cpp model/gridded_field.cpp
          model/case_chemistry.cpp model/case_forcing.cpp model/case_grid.cpp model/case_outputs.cpp model/series_file.cpp
          model/parser.cpp model/quantities.cpp model/sampler.cpp model/series.cpp model/switches.cpp
          model/field_coordinates.cpp model/time_column.cpp model/time_headings.cpp model/water.cpp
          solver/anderson.cpp solver/breakdown.cpp solver/currents.cpp solver/formula.cpp solver/integrator.cpp
          solver/local_system.cpp solver/probes.cpp solver/scales.cpp solver/sources.cpp solver/splitting.cpp
          model/forcing_parts.cpp solver/forcing_error.cpp solver/step_control.cpp solver/subdomain.cpp solver/workspace.cpp
  CUDA_SOURCES kernels/gpu_backend.cu
  LINK mg_common PkgConfig::NetCDF)
multigrain_simd_sources(mg_multisplit kernels/cpu_strips.cpp)
# Answers agree to the tolerance, not to the bit, so multiply-adds may fuse. The time goes into the kernels,
# which have their own -O3; the rest builds several times faster as one unit and at -O1.
target_compile_options(mg_multisplit PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast;$<$<NOT:$<CONFIG:Debug,None>>:-O1>>")
set_target_properties(mg_multisplit PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(kernels/gpu_backend.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
multigrain_driver(multisplit)
