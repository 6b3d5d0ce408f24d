# Tests of core's private parts.
reel_add_test(runtime
  SOURCES allocator_test.cpp arena_test.cpp disk_cache_test.cpp layout_test.cpp
  DEPS reel::internal)
target_include_directories(test_runtime PRIVATE "${PROJECT_SOURCE_DIR}/core/src")
