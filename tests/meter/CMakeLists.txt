# Stands in for NVIDIA's library.
add_library(fake-nvml MODULE fake_nvml.cpp)
set_target_properties(fake-nvml PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
multigrain_compile_options(fake-nvml)
target_compile_options(fake-nvml PRIVATE -fno-sanitize=all)  # like the real one
target_link_options(fake-nvml PRIVATE -fno-sanitize=all)

multigrain_test(meter LINK multigrain::meter RANKS 1 2 3 4 7 SOURCES meter_test.cpp)
multigrain_test(sensors LINK multigrain::meter SOURCES node_sensors_test.cpp nvml_test.cpp rapl_test.cpp site_test.cpp)
add_dependencies(test-sensors fake-nvml)
