reel_add_test(core
  SOURCES autocast_test.cpp checks_test.cpp creation_test.cpp dropout_test.cpp edge_test.cpp error_test.cpp max_pool_test.cpp
          promotion_test.cpp random_test.cpp range_test.cpp rearrange_test.cpp runtime_test.cpp view_test.cpp
  DEPS reel::nn reel::optim Threads::Threads)
