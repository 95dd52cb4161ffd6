multigrain_stand_in(fake-nvml fake_nvml.cpp)
multigrain_test(meter LINK multigrain::meter nlohmann_json::nlohmann_json RANKS 1 2 3 4 7 SOURCES meter_test.cpp)
multigrain_test(sensors LINK multigrain::meter
  SOURCES accumulator_test.cpp gpu_test.cpp node_sensors_test.cpp nvml_test.cpp rapl_test.cpp site_test.cpp trace_test.cpp)
target_include_directories(test-sensors PRIVATE ${PROJECT_SOURCE_DIR}/lib/meter/src)
add_dependencies(test-meter fake-nvml)
add_dependencies(test-sensors fake-nvml)
