#include <reel/autograd.h>
#include <reel/nn.h>

#include "support/testing.h"

using namespace reel;

DEVICE_TEST("gradcheck passes a right gradient, in f64, and leaves the inputs alone") {
  const Tensor x = randn({2, 3}).t();
  const Tensor before = x.clone();
  const Tensor rows = tensor({2, 0, 2});
  CHECK(gradcheck([](const Tensor& a, const Tensor& index) { return sin(index_select(a, 0, index)); }, {x, rows}));
  CHECK(gradcheck([](const std::vector<Tensor>& all) { return all[0] * all[1]; }, {x, x}));
  CHECK(gradcheck([](const Tensor& a) { return a * a; }, {ones({1}).expand({3})}));
  CHECK_SAME(x, before);
}

DEVICE_TEST("gradcheck reports the worst element of a wrong gradient") {
  const Tensor leak = tensor({{0.f, 0.5f}, {2.f, 0.f}});
  const GradcheckReport report =
      gradcheck([&](const Tensor& a, const Tensor& b) { return a + b + leak * detach(b); }, {ones({2}), ones({2, 2})});
  CHECK_FALSE(report);
  CHECK(report.input == 1);
  CHECK(report.input_element == Dims{1, 0});
  CHECK(report.output_element == Dims{1, 0});
  CHECK(report.analytic == 1);
  CHECK(report.numeric == doctest::Approx(3));
  CHECK(to_string(report).find("[1, 0]") != std::string::npos);
}

TEST_CASE("gradcheck fails a gradient that is cut off or not a number") {
  CHECK_FALSE(gradcheck([](const Tensor& a) { return detach(a); }, {ones({2})}));
  CHECK_FALSE(gradcheck([](const Tensor& a) { return sqrt(a); }, {tensor({1.f, -1.f, 1.f})}));
}

TEST_CASE("gradcheck follows its tolerances") {
  const auto slightly_off = [](const Tensor& a) { return a + 0.01 * detach(a); };
  CHECK_FALSE(gradcheck(slightly_off, {ones({1})}));
  CHECK(gradcheck(slightly_off, {ones({1})}, {.rtol = 0.02}));
  CHECK(gradcheck(slightly_off, {ones({1})}, {.atol = 0.02}));
}

TEST_CASE("gradcheck refuses a call that would check nothing") {
  const auto identity = [](const Tensor& a) { return a; };
  CHECK_ERROR(gradcheck(identity, {ones({1}), ones({1})}), "gradcheck");
  CHECK_ERROR(gradcheck(identity, {tensor({1})}), "gradcheck");
}

DEVICE_TEST("gradcheck refuses a function that captures its input, which it would otherwise pass unchecked") {
  const Parameter weight{ones({2}, {.dtype = DType::f64})};
  CHECK_ERROR(gradcheck([&](const Tensor&) { return detach(weight) * weight; }, {weight}), "must use the argument");
}

DEVICE_TEST("gradgradcheck fails a gradient that is right only to first order") {
  const auto tangent_of_square = [](const Tensor& a) { return detach(a) * (2 * a - detach(a)); };
  CHECK(gradcheck(tangent_of_square, {ones({2})}));
  CHECK_FALSE(gradgradcheck(tangent_of_square, {ones({2})}));
  CHECK(gradgradcheck([](const Tensor& a, const Tensor& rows) { return index(a * a, {rows}); },
                      {ones({2}), tensor({1})}));
}

DEVICE_TEST("gradcheck of a model names the wrong parameter, and leaves the model alone") {
  struct Net {
    nn::Linear first{3, 4};
    nn::BatchNorm1d norm{4};
    nn::Dropout drop;
  } net;
  const Tensor x = randn({5, 3});
  const auto right = [](Net& model, const Tensor& input) { return tanh(model.norm(model.first(input))); };
  CHECK(nn::gradcheck(net, right, {x}));
  CHECK_SAME(net.norm.running_mean, zeros({4}));
  CHECK(net.first.weight.dtype() == DType::f32);

  const auto leaking = [&](Net& model) { return model.first(x.to(DType::f64)) + detach(model.norm.bias); };
  CHECK(nn::gradcheck(net, leaking, {}, {.max_elements = 2}).input_name == "norm.bias");
  net.norm.bias.set_trainable(false);
  CHECK(nn::gradcheck(net, leaking, {}));
  CHECK_ERROR(nn::gradcheck(net, [](Net& model, const Tensor& input) { return model.drop(input); }, {x}),
              "different results");
}
