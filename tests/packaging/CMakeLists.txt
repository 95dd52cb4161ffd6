multigrain_command_test(install-packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-install-packages ${PROJECT_SOURCE_DIR})
multigrain_command_test(cuda-architectures
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-cuda-architectures ${PROJECT_SOURCE_DIR} ${CMAKE_COMMAND})

if(NOT MULTIGRAIN_INSTALL)
  return()
endif()
foreach(route install package git)
  multigrain_command_test(consumers.${route} TIMEOUT 600
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-consumers ${route} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(consumers.${route} PROPERTIES COST 50)
endforeach()
