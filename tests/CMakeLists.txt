find_package(doctest 2.4 REQUIRED)

# Tests spend their time in the libraries, so optimizing the tests themselves would only slow the build.
add_compile_options(-O0)

add_subdirectory(support)
reel_configure_target(reel_test_support "")

# reel_add_test(AREA SOURCES ... [DEPS ...])
# The doctest program bin/test_AREA, which ctest runs from the repository root as the test AREA.
function(reel_add_test area)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS")
  reel_add_program(test_${area} SOURCES ${arg_SOURCES} DEPS reel_test_support ${arg_DEPS})
  add_test(NAME ${area} COMMAND test_${area} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

reel_add_if_ready(core)
reel_add_if_ready(ops reel::nn)
reel_add_if_ready(autograd reel::nn)
reel_add_if_ready(compile reel::nn reel::optim)
reel_add_if_ready(nn reel::nn reel::optim)
reel_add_if_ready(optim reel::nn reel::optim)
reel_add_if_ready(data reel::data)
reel_add_if_ready(cuda)
reel_add_if_ready(examples reel::nn reel::optim reel::data)
reel_add_if_ready(package reel::nn reel::optim reel::data)
