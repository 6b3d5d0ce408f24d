reel_add_library(nn
  SOURCES
    src/batch_norm.cpp
    src/checkpoint.cpp
    src/conv.cpp
    src/dropout.cpp
    src/fields.cpp
    src/layer_support.cpp
    src/linear.cpp
    src/loss.cpp
    src/model.cpp
    src/pooling.cpp
    src/sequential.cpp
    src/walker.cpp
  PUBLIC_DEPS reel::autograd)
