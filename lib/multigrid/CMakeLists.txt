multigrain_library(multigrid
  SOURCES src/devices/cpu_scalar.cpp src/devices/executor.cpp
          src/ranks/blocks.cpp src/ranks/level_layout.cpp src/ranks/redistribution.cpp
          src/solver/dense_inverse.cpp src/solver/floating_pieces.cpp src/solver/hierarchy.cpp src/solver/level.cpp
          src/solver/solver.cpp src/solver/stopping.cpp
  CUDA_SOURCES src/devices/gpu_launch.cu)
# Nothing here traps, and GCC must know that to turn a choice between two values into a vector blend.
foreach(set baseline avx2 avx512)
  list(APPEND MULTIGRAIN_FLAGS_${set} -fno-trapping-math)
endforeach()
multigrain_simd_sources(multigrain_multigrid src/devices/cpu_vector.cpp)
# The GPU rounds each product, as the CPU does.
target_compile_options(multigrain_multigrid PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>)
target_include_directories(multigrain_multigrid PRIVATE src)
target_link_libraries(multigrain_multigrid PUBLIC multigrain::halo)
