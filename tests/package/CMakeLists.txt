reel_add_program(write_tiny_mnist SOURCES write_tiny_mnist.cpp DEPS reel_tiny_sets)
# Not among the programs in bin/, which are for people to run.
set_target_properties(write_tiny_mnist PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_test(NAME package COMMAND "${CMAKE_COMMAND}"
  "-DREEL_BUILD_DIR=${PROJECT_BINARY_DIR}"
  "-DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/work dir"
  "-DWRITE_TINY_MNIST=$<TARGET_FILE:write_tiny_mnist>"
  "-DGENERATOR=${CMAKE_GENERATOR}"
  "-DCXX=${CMAKE_CXX_COMPILER}"
  "-DCXXFLAGS=${CMAKE_CXX_FLAGS}"
  -P "${CMAKE_CURRENT_SOURCE_DIR}/package_test.cmake")
