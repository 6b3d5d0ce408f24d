reel_add_program(reel_op_bench SOURCES main.cpp measure.cpp sizes.cpp DEPS reel_op_cases reel_examples_common reel::internal)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
