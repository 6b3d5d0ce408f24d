add_library(reel_tiny_sets STATIC tiny_sets.cpp)
reel_configure_target(reel_tiny_sets "")
target_include_directories(reel_tiny_sets PUBLIC ..)
target_link_libraries(reel_tiny_sets PUBLIC reel_test_bytes)

if(REEL_BUILD_PROGRAMS)
  reel_add_test(examples
    SOURCES program.cpp programs_test.cpp resnet_test.cpp ../data/http_server.cpp
    DEPS reel_examples_common reel_tiny_sets Threads::Threads)
  target_compile_definitions(test_examples PRIVATE REEL_HAS_DOWNLOAD=$<TARGET_EXISTS:reel_downloader>)
  add_dependencies(test_examples mnist cifar10 reel_bench)
endif()
