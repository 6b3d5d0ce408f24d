reel_sources(sources src/*.cpp)
reel_add_library(optim SOURCES ${sources} PUBLIC_DEPS reel::autograd)
