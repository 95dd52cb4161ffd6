multigrain_test(rng LINK multigrain::rng
  SOURCES distributions_test.cpp engines_test.cpp sobol_test.cpp
  CUDA_SOURCES device_test.cu)

# A program of its own, so that the others run where cuRAND's large shared library is absent.
if(TARGET CUDA::curand)
  multigrain_test(rng-curand SOURCES curand_test.cpp LINK multigrain::rng CUDA::curand CUDA::cudart)
endif()
