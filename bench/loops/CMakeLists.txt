# The CPU baselines are built for this processor, and round as the library's kernels do.
set_source_files_properties(by_hand_cpu.cpp water_kokkos.cpp water_petsc.cpp PROPERTIES
  COMPILE_OPTIONS "-O3;-march=${MULTIGRAIN_BASELINE_ARCH};-fno-math-errno;-fno-trapping-math")

add_executable(bench-loops by_hand_cpu.cpp)
multigrain_kernel_sources(bench-loops main.cpp)
if(MULTIGRAIN_HAS_CUDA)
  multigrain_kernel_sources(bench-loops by_hand_gpu.cu)
endif()
target_link_libraries(bench-loops PRIVATE multigrain::halo)
multigrain_compile_options(bench-loops)

function(water_baseline name)
  add_executable(bench-water-${name} water_${name}.cpp)
  target_include_directories(bench-water-${name} PRIVATE ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(bench-water-${name} PRIVATE multigrain::halo ${ARGN})
  multigrain_compile_options(bench-water-${name})
endfunction()

find_package(PkgConfig REQUIRED)
pkg_check_modules(PETSc IMPORTED_TARGET PETSc)
if(PETSc_FOUND)
  water_baseline(petsc PkgConfig::PETSc)
endif()

# Debian ships Kokkos as a part of Trilinos.
find_path(MULTIGRAIN_KOKKOS_HEADERS Kokkos_Core.hpp PATH_SUFFIXES trilinos)
find_library(MULTIGRAIN_KOKKOS_LIBRARY NAMES kokkoscore trilinos_kokkoscore)
if(MULTIGRAIN_KOKKOS_HEADERS AND MULTIGRAIN_KOKKOS_LIBRARY)
  water_baseline(kokkos ${MULTIGRAIN_KOKKOS_LIBRARY} ${CMAKE_DL_LIBS})
  target_include_directories(bench-water-kokkos SYSTEM PRIVATE ${MULTIGRAIN_KOKKOS_HEADERS})
endif()
