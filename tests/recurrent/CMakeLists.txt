reel_add_test(recurrent DEPS reel::nn reel::optim reel::internal)
