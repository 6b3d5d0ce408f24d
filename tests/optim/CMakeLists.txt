reel_add_test(optim DEPS reel::optim)
