# The table, and what it takes to run a row. It needs no doctest, so other programs can run every op with it.
add_library(reel_op_cases STATIC
  table/evaluate.cpp table/loss_cases.cpp
  table/norm_cases.cpp table/op_case.cpp table/pointwise_cases.cpp table/pool_cases.cpp
  table/product_cases.cpp table/reduce_cases.cpp table/scenario.cpp table/shape_cases.cpp table/variant.cpp)
reel_configure_target(reel_op_cases "")
target_include_directories(reel_op_cases PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(reel_op_cases PUBLIC reel::nn)

reel_add_test(ops
  SOURCES compiled_test.cpp derivative_test.cpp harness.cpp pytorch_test.cpp variant_test.cpp
  DEPS reel_op_cases)

# These loop over millions of elements.
set_source_files_properties(harness.cpp table/evaluate.cpp table/scenario.cpp PROPERTIES COMPILE_OPTIONS -O1)

reel_add_program(write_op_inputs SOURCES write_inputs.cpp DEPS reel_op_cases)
set_target_properties(write_op_inputs PROPERTIES EXCLUDE_FROM_ALL ON)
