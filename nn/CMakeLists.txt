reel_add_library(nn
  SOURCES
    src/batch_norm.cpp
    src/checkpoint.cpp
    src/class_losses.cpp
    src/conv.cpp
    src/dropout.cpp
    src/elementwise_losses.cpp
    src/embedding.cpp
    src/fields.cpp
    src/init.cpp
    src/layer_support.cpp
    src/linear.cpp
    src/model.cpp
    src/pooling.cpp
    src/sequential.cpp
    src/walker.cpp
  PUBLIC_DEPS reel::autograd)
