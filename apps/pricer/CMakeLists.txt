# Each products/some_name.hpp defines the struct SomeName, and is listed here by being there.
file(GLOB product_files CONFIGURE_DEPENDS products/*.hpp)
set(product_includes "")
set(product_types "")
set(product_sources "")
foreach(file IN LISTS product_files)
  cmake_path(GET file STEM stem)
  string(APPEND product_includes "#include \"pricer/products/${stem}.hpp\"\n")
  string(REPLACE "_" ";" words ${stem})
  set(type "")
  foreach(word IN LISTS words)
    string(SUBSTRING ${word} 0 1 initial)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    string(APPEND type ${initial}${rest})
  endforeach()
  list(APPEND product_types ${type})
  string(APPEND product_sources "{\"pricer/products/${stem}.hpp\", \"${type}\"}, ")
endforeach()
list(JOIN product_types ", " product_types)
configure_file(products/products.hpp.in include/pricer/products/products.hpp)

file(GLOB sources CONFIGURE_DEPENDS book/*.cpp script/*.cpp surface/*.cpp plan/*.cpp greeks/*.cpp importance/*.cpp estimate/*.cpp)
multigrain_app_library(pricer_solver
  SOURCES ${sources} engine/cpu_engine.cpp engine/shape.cpp engine/shaped_kernels.cpp engine/shaped_source.cpp
          engine/simulator.cpp engine/step_records.cpp
  CUDA_SOURCES engine/gpu_engine.cu engine/gpu_general.cu engine/gpu_adjoint.cu
  LINK mg_solver_base mg_expression multigrain::balance multigrain::rng)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  # Otherwise a struct of vectors is copied through memory, in narrower pieces than are read back, which stalls the loads.
  set(in_registers --param=sra-max-scalarization-size-Ospeed=4096)
  list(APPEND MULTIGRAIN_FLAGS_avx2 -mmove-max=256 -mstore-max=256 ${in_registers})
  list(APPEND MULTIGRAIN_FLAGS_avx512 -mmove-max=512 -mstore-max=512 ${in_registers})
endif()
multigrain_simd_sources(mg_pricer_solver engine/cpu_kernels.cpp engine/cpu_general.cpp engine/cpu_adjoint.cpp)
target_include_directories(mg_pricer_solver PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(mg_pricer_solver PRIVATE Eigen3::Eigen)
# Single-precision division may be 2 roundings off, without the branch to an exact one.
set_source_files_properties(engine/gpu_engine.cu PROPERTIES COMPILE_OPTIONS "--prec-div=false;--ftz=true")
set_source_files_properties(engine/gpu_general.cu PROPERTIES COMPILE_OPTIONS "--prec-div=false;--ftz=true;--fmad=false")
multigrain_kernel_headers(mg_pricer_solver multigrain::pricer::kernel_headers
  FROM ${PROJECT_SOURCE_DIR}/apps pricer/kernel/*.hpp pricer/payoff/*.hpp pricer/products/*.hpp pricer/engine/*.cuh
       pricer/engine/gpu_launch.hpp
  FROM ${PROJECT_SOURCE_DIR}/lib/rng/include multigrain/rng/*.hpp
  FROM ${PROJECT_SOURCE_DIR}/lib/core/include multigrain/core/portable.hpp multigrain/core/exact_sum.hpp)

file(GLOB sources CONFIGURE_DEPENDS files/*.cpp)
multigrain_app_library(pricer SOURCES ${sources} cli/driver.cpp cli/program.cpp cli/rehearsal.cpp
  LINK mg_pricer_solver mg_common mg_jit)
# These run once, and take much longer to optimise than to run.
set_source_files_properties(book/book.cpp files/book_file.cpp files/checkpoint.cpp files/read_market.cpp
  files/read_surface.cpp files/fit_report.cpp cli/driver.cpp cli/program.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(book/correlation.cpp PROPERTIES COMPILE_OPTIONS -O1)
multigrain_driver(pricer cli/main.cpp)
