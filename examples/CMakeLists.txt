# The example programs use public headers only, so they also build on their own against an install:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX -DCMAKE_BUILD_TYPE=Release
cmake_minimum_required(VERSION 3.22)
project(multigrain_examples LANGUAGES CXX)
if(NOT TARGET multigrain::halo)
  find_package(multigrain 0.1 REQUIRED)
endif()

find_package(nlohmann_json 3.10 REQUIRED)

add_library(example_common STATIC common/program.cpp)
target_include_directories(example_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(example_common PUBLIC multigrain::balance multigrain::halo multigrain::meter
  PRIVATE nlohmann_json::nlohmann_json)

set(examples diffusion mandelbrot seismic)
if(TARGET multigrain::io)
  list(APPEND examples shallow-water)
endif()
foreach(name IN LISTS examples)
  add_executable(mg-example-${name})
  multigrain_kernel_sources(mg-example-${name} ${name}/${name}.cpp)
  target_link_libraries(mg-example-${name} PRIVATE example_common)
endforeach()
if(TARGET multigrain::io)
  target_link_libraries(mg-example-shallow-water PRIVATE multigrain::io)
endif()

list(APPEND examples poisson)
add_executable(mg-example-poisson poisson/poisson.cpp)
target_link_libraries(mg-example-poisson PRIVATE multigrain::multigrid)

find_package(OpenCL QUIET)
find_path(OPENCL_HPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
if(TARGET multigrain::halo_opencl AND OpenCL_FOUND AND OPENCL_HPP_DIR)
  list(APPEND examples diffusion-opencl)
  add_executable(mg-example-diffusion-opencl diffusion/diffusion_opencl.cpp)
  target_include_directories(mg-example-diffusion-opencl SYSTEM PRIVATE ${OPENCL_HPP_DIR})
  target_compile_options(mg-example-diffusion-opencl PRIVATE -ffp-contract=off)
  target_link_libraries(mg-example-diffusion-opencl PRIVATE example_common multigrain::halo_opencl)
endif()

if(COMMAND multigrain_compile_options)
  list(TRANSFORM examples PREPEND mg-example-)
  foreach(target example_common ${examples})
    multigrain_compile_options(${target})
    multigrain_use_shared_cuda_runtime(${target})
  endforeach()
endif()
