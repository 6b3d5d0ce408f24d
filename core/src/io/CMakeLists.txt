target_sources(reel_core PRIVATE atomic_file.cpp file.cpp safetensors.cpp safetensors_header.cpp)
target_link_libraries(reel_core PRIVATE "$<BUILD_INTERFACE:nlohmann_json::nlohmann_json>")
