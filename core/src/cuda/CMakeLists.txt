target_sources(reel_core PRIVATE absent.cpp)
