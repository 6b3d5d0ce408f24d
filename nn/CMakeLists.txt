reel_sources(sources src/*.cpp)
reel_add_library(nn SOURCES ${sources} PUBLIC_DEPS reel::autograd)
