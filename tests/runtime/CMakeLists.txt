# Tests of core's private parts.
reel_add_test(runtime DEPS reel::internal)
target_include_directories(test_runtime PRIVATE "${PROJECT_SOURCE_DIR}/core/src")
