reel_add_test(autograd DEPS reel::optim)
