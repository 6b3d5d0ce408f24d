reel_add_test(indexing DEPS reel::nn reel::optim)
