reel_add_test(core DEPS reel::nn reel::optim Threads::Threads)
