reel_add_library(autograd
  SOURCES src/backward_pass.cpp src/gradcheck.cpp src/gradients.cpp src/loss_scale.cpp src/parameter.cpp src/tape.cpp
          src/tape_record.cpp
  PUBLIC_DEPS reel::core)
