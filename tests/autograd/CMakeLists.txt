reel_add_test(autograd
  SOURCES gradcheck_test.cpp lifetime_test.cpp loss_scale_test.cpp mutation_test.cpp tape_test.cpp
  DEPS reel::optim)
