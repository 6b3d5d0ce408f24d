# The table, and what it takes to run a row. It needs no doctest, so other programs can run every op with it.
reel_sources(table table/*.cpp)
add_library(reel_op_cases STATIC ${table})
reel_configure_target(reel_op_cases "")
target_include_directories(reel_op_cases PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(reel_op_cases PUBLIC reel::nn)

reel_add_test(ops DEPS reel_op_cases)
target_sources(test_ops PRIVATE harness.cpp)

# These loop over millions of elements.
set_source_files_properties(harness.cpp table/evaluate.cpp table/scenario.cpp PROPERTIES COMPILE_OPTIONS -O1)

reel_add_program(write_op_inputs SOURCES write_inputs.cpp DEPS reel_op_cases)
set_target_properties(write_op_inputs PROPERTIES EXCLUDE_FROM_ALL ON)
