reel_add_test(cuda DEPS reel_op_cases reel::optim reel::internal CUDA::cudart)
target_include_directories(test_cuda PRIVATE "${PROJECT_SOURCE_DIR}/core/src")
