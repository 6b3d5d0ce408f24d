reel_sources(sources src/*.cpp)
reel_add_library(data SOURCES ${sources} PUBLIC_DEPS reel::core PRIVATE_DEPS PNG::PNG ZLIB::ZLIB)
