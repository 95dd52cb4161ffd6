cmake_minimum_required(VERSION 3.22)
project(files_from_cpp LANGUAGES CXX)

# Takes an installed Multigrain, unless -DMULTIGRAIN_URL=... names a git repository.
if(MULTIGRAIN_URL)
  include(FetchContent)
  FetchContent_Declare(multigrain GIT_REPOSITORY ${MULTIGRAIN_URL} GIT_TAG main)
  FetchContent_MakeAvailable(multigrain)
else()
  find_package(multigrain 0.1 REQUIRED COMPONENTS io)
endif()

add_executable(files-from-cpp main.cpp)
target_link_libraries(files-from-cpp PRIVATE multigrain::io)
