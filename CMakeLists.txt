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

file(GLOB reel_present CONFIGURE_DEPENDS */CMakeLists.txt tests/*/CMakeLists.txt) # GUARD
function(reel_add_if_ready folder) # GUARD
  foreach(target IN LISTS ARGN) # GUARD
    if(NOT TARGET ${target}) # GUARD
      return() # GUARD
    endif() # GUARD
  endforeach() # GUARD
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt") # GUARD
    add_subdirectory(${folder}) # GUARD
  endif() # GUARD
endfunction() # GUARD
reel_add_if_ready(core)
reel_add_if_ready(autograd reel::core)
reel_add_if_ready(nn reel::autograd)
reel_add_if_ready(optim reel::autograd)
reel_add_if_ready(data reel::core)

add_library(reel INTERFACE)
add_library(reel::reel ALIAS reel)
foreach(library core autograd nn optim data) # GUARD
  if(TARGET reel::${library}) # GUARD
    target_link_libraries(reel INTERFACE reel::${library})
  endif() # GUARD
endforeach() # GUARD
reel_publish(reel INTERFACE)
include(ReelPackage)

if(REEL_BUILD_PROGRAMS)
  find_package(CLI11 2.1 REQUIRED)
  reel_add_if_ready(examples reel::nn reel::optim reel::data)
  reel_add_if_ready(bench reel_examples_common)
endif()

if(REEL_BUILD_TESTS)
  enable_testing()
  reel_add_if_ready(tests reel::autograd)
endif()
