reel_add_test(windows DEPS reel::nn reel::optim reel::internal)
target_include_directories(test_windows PRIVATE "${PROJECT_SOURCE_DIR}/core/src")
