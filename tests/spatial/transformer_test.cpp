#include <cmath>

#include "spatial/comparison.h"
#include "support/kernels.h"

namespace reel::testing {
namespace {

constexpr GridSampleOptions kAsCudnn{.align_corners = true};

Tensor warp(const std::vector<Tensor>& image_and_theta) {
  const Tensor& x = image_and_theta[0];
  return grid_sample(x, affine_grid(image_and_theta[1], x.shape(), {.align_corners = true}), kAsCudnn);
}

/// Odd multiples of 1/64 in (-2, 2). Every dtype holds them, and they place points without rounding.
Tensor exact_points(const Shape& shape, DType dtype) { return ((randint(-64, 64, shape) * 2 + 1) / 64).to(dtype); }

DEVICE_TEST("the identity map gives the image back") {
  for (const Shape& shape : {Shape{2, 3, 5, 7}, Shape{2, 3, 4, 1, 6}}) {
    const Tensor x = randn(shape);
    const std::int64_t axes = x.dim() - 2;
    const Tensor theta = eye(axes + 1).narrow(0, 0, axes).expand({2, axes, axes + 1});
    for (const bool aligned : {false, true}) {
      const Tensor grid = affine_grid(theta, shape, {.align_corners = aligned});
      CHECK_CLOSE(grid_sample(x, grid, {.align_corners = aligned}), x);
      CHECK_SAME(grid_sample(x, grid, {.mode = GridSampleMode::nearest, .align_corners = aligned}), x);
    }
  }
}

DEVICE_TEST("random grid samples match f64 on the CPU") {
  Draws draw;
  for (int round = 0; round < 40; ++round) {
    const bool as_cudnn = round % 2 == 0;
    const int axes = as_cudnn ? 2 : draw.one_of({2, 2, 3});
    const Tensor x = draw.values(draw.images(axes), draw.dtype());
    Shape points = draw.images(axes);
    points.erase(1);
    points[0] = x.size(0);
    points.push_back(axes);
    const Tensor grid = exact_points(points, round % 3 == 0 ? widened(x.dtype()) : x.dtype());
    const GridSampleOptions drawn{draw.one_of({GridSampleMode::bilinear, GridSampleMode::nearest}),
                                  draw.one_of({GridPadding::zeros, GridPadding::border, GridPadding::reflection}),
                                  draw.coin()};
    INFO("round ", round, ": ", x.dtype(), x.shape(), " with strides ", x.strides(), " at ", points);
    const Function function = [&](const auto& in) { return grid_sample(in[0], in[1], as_cudnn ? kAsCudnn : drawn); };
    check_against(function, function, {x, grid}, share_for(x.dtype()));
  }
}

DEVICE_TEST("large images lose no precision in 16 bits") {
  for (const DType dtype : {DType::bf16, DType::f16}) {
    CAPTURE(dtype);
    const Function sample = [](const auto& in) { return grid_sample(in[0], in[1], kAsCudnn); };
    check_against(sample, sample, {randn({1, 2, 3, 1502}, {.dtype = dtype}), exact_points({1, 9, 9, 2}, dtype)},
                  share_for(dtype));
    const Function grid = [](const auto& in) { return affine_grid(in[0], {2, 1, 3, 3001}, {.align_corners = true}); };
    check_against(grid, grid, {randn({2, 2, 3}, {.dtype = dtype})}, share_for(dtype));
  }
}

MODE_TEST("points at any distance stay outside the image, and NaN gives NaN") {
  for (const DType dtype : {DType::f32, DType::f64}) {
    const TensorOptions options{.dtype = dtype};
    const Tensor x = tensor({{1., 2.}, {3., 4.}}, options).view({1, 1, 2, 2});
    const Tensor far = tensor<double>({{1e30, -1}, {-1e30, 1}, {INFINITY, 1}, {-1, -INFINITY}, {5e9, 5e9}}, options);
    const Tensor unknown = tensor<double>({{NAN, 0}, {0, NAN}, {NAN, 9}}, options);
    for (const GridSampleMode how : {GridSampleMode::bilinear, GridSampleMode::nearest}) {
      for (const bool aligned : {false, true}) {
        INFO(dtype, ", mode ", static_cast<int>(how), ", aligned ", aligned);
        const auto sample = mode([&](const Tensor& points, GridPadding padding) {
          const Function function = [&](const auto& in) {
            return grid_sample(in[0], in[1].view({1, 1, -1, 2}), {how, padding, aligned}).flatten();
          };
          return result_and_gradients(function, {x, points}, ones({}));
        });
        for (const Tensor& each : sample(far, GridPadding::zeros)) CHECK_SAME(each, zeros_like(each));
        CHECK_SAME(sample(far, GridPadding::border)[0], tensor({2., 3., 4., 1., 4.}));
        CHECK_SAME(isnan(sample(far, GridPadding::reflection)[0]), tensor({false, false, true, true, false}));
        for (const GridPadding padding : {GridPadding::zeros, GridPadding::border, GridPadding::reflection}) {
          CHECK_SAME(sample(unknown, padding)[0], full({3}, NAN));
        }
      }
    }
  }
}

DEVICE_TEST("an infinite pixel does not reach points outside the image") {
  const Tensor outside = full({1, 1, 1, 2}, -3.5);
  CHECK_SAME(grid_sample(full({1, 1, 2, 2}, INFINITY), outside), zeros({1, 1, 1, 1}));
}

DEVICE_TEST("a grid without points, and images without channels, give zero gradients") {
  const Function function = [](const auto& in) { return grid_sample(in[0], in[1], kAsCudnn); };
  const Tensor x = ones({2, 4, 3, 3});
  CHECK_SAME(result_and_gradients(function, {x, ones({2, 0, 3, 2})}, ones({}))[1], zeros_like(x));
  const Tensor grid = rand({2, 3, 3, 2});
  CHECK_SAME(result_and_gradients(function, {ones({2, 0, 3, 3}), grid}, ones({}))[2], zeros_like(grid));
}

DEVICE_TEST("deterministic gradients of a spatial transformer are right, and repeat bit for bit") {
  set_deterministic(true);
  for (const std::int64_t channels : {3, 8}) {
    const Function sample = [](const auto& in) { return grid_sample(in[0], in[1], kAsCudnn); };
    check_against(sample, sample, {randn({2, channels, 4, 5}), exact_points({2, 9, 9, 2}, DType::f32)},
                  share_for(DType::f32));
    // Each image is magnified, so that many points add to each of a few pixels.
    const std::vector inputs{randn({3, channels, 40, 40}), randn({3, 2, 3}) / 20};
    const Tensor weights = randn_like(inputs[0]);
    const std::vector<Tensor> first = result_and_gradients(warp, inputs, weights);
    for (int run = 0; run < 10; ++run) {
      const std::vector<Tensor> again = result_and_gradients(warp, inputs, weights);
      for (std::size_t i = 0; i < first.size(); ++i) CHECK_SAME(again[i], first[i]);
    }
  }
  set_deterministic(false);
}

DEVICE_TEST("under autocast a grid stays in f32, and samples keep the dtype of their image") {
  const Autocast scope{DType::bf16};
  const Tensor grid = affine_grid(randn({1, 2, 3}, {.dtype = DType::bf16}), {1, 1, 4, 4});
  CHECK(grid.dtype() == DType::f32);
  CHECK(grid_sample(ones({1, 1, 4, 4}, {.dtype = DType::bf16}), grid).dtype() == DType::bf16);
}

TEST_CASE("a spatial transformer has third derivatives") {
  const DeviceScope cpu{Device::cpu};
  const auto gradient_of = [](const Function& function) -> Function {
    return [function](const std::vector<Tensor>& inputs) {
      const auto all = result_and_gradients([&](const auto& in) { return sin(function(in)); }, inputs, ones({}));
      return cat({all[1].flatten(), all[2].flatten()});
    };
  };
  const RandomOptions exact{.dtype = DType::f64};
  const GradcheckReport report =
      gradcheck(gradient_of(gradient_of(warp)), {randn({1, 1, 2, 3}, exact), randn({1, 2, 3}, exact) / 3});
  CHECK_MESSAGE(static_cast<bool>(report), to_string(report));
}

CUDA_TEST("the spatial transformer runs cuDNN's grid generator and sampler") {
  for (const DType dtype : {DType::f64, DType::f32, DType::f16}) {
    CAPTURE(dtype);
    const std::vector inputs{randn({5, 8, 6, 7}, {.dtype = dtype}).channels_last(), randn({5, 2, 3}, {.dtype = dtype})};
    const Tensor weights = randn_like(inputs[0]).channels_last();
    const auto kernels = kernels_launched_by([&] { result_and_gradients(warp, inputs, weights); });
    for (const std::string op : {"affine_grid", "grid_sample"}) {
      CHECK_MESSAGE(kernels.contains("cudnn " + op), op);
      CHECK_MESSAGE(kernels.contains("cudnn " + op + "_backward") == (dtype != DType::f16), op);
    }
  }
}

DEVICE_TEST("batches and channels past cuDNN's limits work") {
  for (const Shape& shape : {Shape{65536, 1, 2, 2}, Shape{1, 1025, 2, 2}}) {
    const Function grid = [&](const auto& in) { return affine_grid(in[0], shape, {.align_corners = true}); };
    check_against(grid, grid, {randn({shape[0], 2, 3})}, share_for(DType::f32));
    const Function sample = [](const auto& in) { return grid_sample(in[0], in[1], kAsCudnn); };
    check_against(sample, sample, {randn(shape), exact_points({shape[0], 1, 1, 2}, DType::f32) / 2},
                  share_for(DType::f32));
  }
}

TEST_CASE("a bad spatial transformer is an error that says why") {
  const Tensor x = ones({2, 1, 3, 3});
  CHECK_ERROR(affine_grid(ones({2, 2, 3}), {2, 3, 3}), "affine_grid: the size [2, 3, 3] must be [N, C, H, W]");
  CHECK_ERROR(affine_grid(ones({2, 6}), x.shape()), "theta is [2, 6], but the size [2, 1, 3, 3] needs [2, 2, 3]");
  CHECK_ERROR(affine_grid(ones({1, 2, 3}), x.shape()), "needs [2, 2, 3]");
  CHECK_ERROR(affine_grid(ones({2, 2, 3}), {2, 1, 0, 3}), "at least one pixel");
  CHECK_ERROR(affine_grid(ones({2, 2, 3}), {2, 1, 1L << 40, 1L << 40}), "too large");
  CHECK_ERROR(grid_sample(x, ones({2, 3, 3, 3})),
              "the grid is [2, 3, 3, 3], but input [2, 1, 3, 3] needs [2, H, W, 2]");
  CHECK_ERROR(grid_sample(x, ones({1, 3, 3, 2})), "needs [2, H, W, 2]");
  CHECK_ERROR(grid_sample(x[0], ones({3, 3, 2})), "grid_sample: input [1, 3, 3] must be");
  CHECK_ERROR(grid_sample(ones({2, 1, 0, 3}), ones({2, 3, 3, 2})), "must be from 1 to 2^29");
  CHECK_ERROR(grid_sample(x, ones({2, 3, 3, 2}, {.dtype = DType::i64})), "grid [2, 3, 3, 2] is i64");
}

}  // namespace
}  // namespace reel::testing
