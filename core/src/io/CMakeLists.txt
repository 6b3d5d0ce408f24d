reel_sources(sources *.cpp)
target_sources(reel_core PRIVATE ${sources})
target_link_libraries(reel_core PRIVATE "$<BUILD_INTERFACE:nlohmann_json::nlohmann_json>")
