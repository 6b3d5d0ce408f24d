reel_add_library(core
  SOURCES
    src/tensor/layout.cpp src/tensor/names.cpp src/tensor/print.cpp src/tensor/storage.cpp src/tensor/tensor.cpp
    src/expr/derivative.cpp src/expr/expr.cpp src/expr/formula.cpp
    src/ops/activations.cpp src/ops/batch_norm.cpp src/ops/cat.cpp src/ops/conv.cpp src/ops/conv_decomposition.cpp
    src/ops/convert.cpp src/ops/creation.cpp src/ops/dropout.cpp src/ops/for_each.cpp src/ops/indexing.cpp
    src/ops/map.cpp src/ops/matmul.cpp src/ops/pad.cpp src/ops/pointwise.cpp src/ops/pooling.cpp src/ops/random.cpp
    src/ops/rearrange.cpp src/ops/reduce.cpp src/ops/softmax.cpp src/ops/views.cpp src/ops/windows.cpp
    src/runtime/allocator.cpp src/runtime/apply.cpp src/runtime/devices.cpp src/runtime/disk_cache.cpp
    src/runtime/instruction.cpp src/runtime/kernel.cpp src/runtime/observer.cpp src/runtime/settings.cpp
    src/runtime/walk.cpp
    src/plan/arena.cpp src/plan/decomposition.cpp src/plan/interpreter.cpp src/plan/plan.cpp src/plan/plan_cache.cpp
    src/plan/recorder.cpp src/plan/recording.cpp src/plan/schedule.cpp
  PRIVATE_DEPS OpenBLAS::OpenBLAS OpenMP::OpenMP_CXX)

add_subdirectory(src/cpu)
add_subdirectory(src/cuda)
add_subdirectory(src/io)
