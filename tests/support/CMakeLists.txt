add_library(reel_test_support STATIC checks.cpp devices.cpp files.cpp kernels.cpp main.cpp)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH tests_dir)
target_include_directories(reel_test_support PUBLIC "${tests_dir}" PRIVATE "${PROJECT_SOURCE_DIR}/core/src")
target_compile_definitions(reel_test_support PRIVATE REEL_TESTS_DIR="${tests_dir}"
                           PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_link_libraries(reel_test_support PUBLIC reel::core doctest::doctest PRIVATE reel::internal)

# Comparisons loop over millions of elements.
set_source_files_properties(checks.cpp PROPERTIES COMPILE_OPTIONS -O1)
