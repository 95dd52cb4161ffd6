pkg_check_modules(NetCDF REQUIRED IMPORTED_TARGET GLOBAL netcdf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS model/*.cpp solver/*.cpp)
multigrain_app_library(multisplit_solver
  SOURCES ${sources} kernels/case_kernels.cpp kernels/cpu_backend.cpp kernels/kernel_source.cpp
  CUDA_SOURCES kernels/gpu_backend.cu
  LINK mg_solver_base mg_expression multigrain::balance multigrain::halo multigrain::multigrid)
multigrain_simd_sources(mg_multisplit_solver kernels/cpu_strips.cpp)
# Only what the source fuses is fused, so that the kernels compiled for a case give the same bits as these.
set_source_files_properties(kernels/gpu_backend.cu PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS --fmad=false)
# These pass over all columns in each step, on the host even in a run on the GPU.
set_source_files_properties(solver/water/potential_flow.cpp solver/water/water.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug,None>>:-O3;-fno-trapping-math>")
multigrain_kernel_headers(mg_multisplit_solver multigrain::multisplit::kernel_headers
  FROM ${PROJECT_SOURCE_DIR}/apps common/expression/operation.hpp multisplit/kernels/array.hpp
       multisplit/kernels/columns.hpp multisplit/kernels/dense_level.hpp multisplit/kernels/factors.hpp
       multisplit/kernels/gpu_tile.cuh multisplit/kernels/interpreter.hpp multisplit/kernels/level.hpp
       multisplit/kernels/sparse_level.hpp multisplit/kernels/transport.hpp
  FROM ${PROJECT_SOURCE_DIR}/lib/core/include multigrain/core/portable.hpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS files/*.cpp)
multigrain_app_library(multisplit SOURCES ${sources} cli/driver.cpp cli/program.cpp cli/rehearsal.cpp cli/report.cpp
  LINK mg_multisplit_solver mg_common mg_chart mg_jit PkgConfig::NetCDF absl::strings absl::time udunits2)

# Answers agree to the tolerance, not to the bit, so multiply-adds may fuse. The time goes into the kernels,
# which have their own -O3; the rest builds several times faster at -O1.
foreach(target mg_multisplit_solver mg_multisplit)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=fast;$<$<NOT:$<CONFIG:Debug,None>>:-O1>>")
endforeach()
multigrain_driver(multisplit cli/main.cpp)
