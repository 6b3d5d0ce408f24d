reel_add_library(optim
  SOURCES src/adamw.cpp src/optimizer.cpp src/schedule.cpp src/sgd.cpp
  PUBLIC_DEPS reel::autograd)
