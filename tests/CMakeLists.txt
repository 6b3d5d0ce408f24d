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

add_subdirectory(core)
add_subdirectory(ops)
add_subdirectory(runtime)
if(REEL_WITH_CUDA)
  add_subdirectory(cuda)
endif()
add_subdirectory(autograd)
add_subdirectory(compile)
add_subdirectory(nn)
add_subdirectory(optim)
add_subdirectory(data)
add_subdirectory(examples)
add_subdirectory(package)
