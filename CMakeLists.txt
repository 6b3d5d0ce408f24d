cmake_minimum_required(VERSION 3.25...4.0)
project(reel VERSION 0.1.0 DESCRIPTION "A C++20 deep-learning framework" LANGUAGES CXX)

set(REEL_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO (if there is a CUDA toolkit)")
set_property(CACHE REEL_CUDA PROPERTY STRINGS AUTO ON OFF)
option(REEL_INSTALL_CUDNN "Install cuDNN's wheel in .deps/ if there is a CUDA toolkit without cuDNN" OFF)
option(REEL_BUILD_PROGRAMS "Build the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(REEL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel" FORCE)
endif()

list(PREPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(ReelDependencies)
include(ReelTargets)

add_subdirectory(core)
add_subdirectory(autograd)
add_subdirectory(nn)
add_subdirectory(optim)
add_subdirectory(data)

add_library(reel INTERFACE)
add_library(reel::reel ALIAS reel)
target_link_libraries(reel INTERFACE reel::core reel::autograd reel::nn reel::optim reel::data)
reel_publish(reel INTERFACE)
include(ReelPackage)

if(REEL_BUILD_PROGRAMS)
  find_package(CLI11 2.1 REQUIRED)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

if(REEL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(REEL_BUILD_PROGRAMS)
    add_subdirectory(bench/ops) # It runs the tests' table of ops.
  endif()
endif()
