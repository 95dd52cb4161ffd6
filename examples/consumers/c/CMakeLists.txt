cmake_minimum_required(VERSION 3.22)
project(halo_from_c LANGUAGES C CXX)

# Takes an installed Multigrain, unless -DMULTIGRAIN_URL=... names a git repository.
if(MULTIGRAIN_URL)
  include(FetchContent)
  FetchContent_Declare(multigrain GIT_REPOSITORY ${MULTIGRAIN_URL} GIT_TAG main)
  FetchContent_MakeAvailable(multigrain)
else()
  find_package(multigrain 0.1 REQUIRED)
endif()

add_executable(halo-from-c main.c)
target_link_libraries(halo-from-c PRIVATE multigrain::halo)
