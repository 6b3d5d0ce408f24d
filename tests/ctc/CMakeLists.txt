reel_add_test(ctc DEPS reel::nn reel::optim)
