multigrain_library(rng SOURCES src/batch.cpp src/mrg32k3a.cpp src/sobol.cpp)
multigrain_simd_sources(multigrain_rng src/batch_kernels.cpp)
target_link_libraries(multigrain_rng PUBLIC multigrain::portable)

# One header of Boost holds the Sobol direction numbers. Users of the built library need no Boost.
find_package(Boost 1.74 REQUIRED CONFIG)
target_include_directories(multigrain_rng SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
