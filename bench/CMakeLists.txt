reel_sources(sources *.cpp models/*.cpp)
reel_add_program(reel_bench SOURCES ${sources} DEPS reel_examples_common)
# CLI11 takes several times as long to build with optimization, and none of it is timed.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
