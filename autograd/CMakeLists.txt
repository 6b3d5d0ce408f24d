reel_sources(sources src/*.cpp)
reel_add_library(autograd SOURCES ${sources} PUBLIC_DEPS reel::core)
