#include <reel/autograd/gradcheck.h>
#include <reel/autograd/tape.h>
#include <reel/core/creation.h>
#include <reel/core/pointwise.h>
#include <reel/core/reduce.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>

#include <cmath>
#include <ostream>

namespace reel {
namespace {

using detail::TensorFunction;

/// For each input, the derivative of output element j by input element i, at [j][i].
using Jacobians = std::vector<std::vector<std::vector<double>>>;

Dims element_at(std::int64_t position, const Shape& shape) {
  Dims element = shape;
  for (std::size_t dim = shape.size(); dim-- > 0; position /= shape[dim]) element[dim] = position % shape[dim];
  return element;
}

/// Only the copies are perturbed, so a function that captured an original would be checked against nothing.
void require_no_captured_input(Tape& tape, const Tensor& output, const std::vector<Tensor>& originals) {
  if (!tape.tracks(output)) return;
  const Gradients gradients = tape.backward(sum(output), {.retain = true});
  for (std::size_t k = 0; k < originals.size(); ++k) {
    if (gradients.contains(originals[k])) {
      fail("gradcheck: the function reads input {} {} by itself, but must use the argument that it is given", k,
           originals[k].shape());
    }
  }
}

Jacobians analytic_jacobians(const TensorFunction& function, const std::vector<Tensor>& inputs,
                             const std::vector<Tensor>& originals, Shape& output_shape) {
  Tape tape;
  std::vector<Tensor> watched;
  for (const Tensor& input : inputs) {
    if (is_floating(input.dtype())) watched.push_back(input);
  }
  if (watched.empty()) fail("gradcheck: none of the {} inputs is of a floating type", inputs.size());
  for (const Tensor& input : watched) tape.watch(input);
  for (const Tensor& original : originals) {
    if (is_floating(original.dtype())) tape.watch(original);
  }
  const Tensor output = function(inputs);
  if (output.dtype() != DType::f64) {
    fail("gradcheck: the function returned {} for f64 inputs, but finite differences need f64", output.dtype());
  }
  require_no_captured_input(tape, output, originals);
  output_shape = output.shape();

  Jacobians jacobians(inputs.size());
  const Tensor flat = output.flatten();
  for (std::int64_t j = 0; j < flat.numel(); ++j) {
    const Gradients gradients =
        tape.tracks(flat) ? tape.backward(flat[j], {.wrt = watched, .retain = true}) : Gradients();
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const Tensor* gradient = gradients.find(inputs[k]);
      jacobians[k].push_back(gradient != nullptr ? gradient->to_vector<double>()
                                                 : std::vector<double>(inputs[k].numel()));
    }
  }
  return jacobians;
}

/// The derivative of every output element by element `i` of input `k`.
std::vector<double> central_difference(const TensorFunction& function, std::vector<Tensor> inputs, std::size_t k,
                                       std::vector<double> values, std::size_t i, double eps) {
  const double centre = values[i];
  const auto output_at = [&](double value) {
    values[i] = value;
    inputs[k] =
        empty_like(inputs[k]).copy_(from_host(values.data(), DType::f64, inputs[k].shape(), options_of(inputs[k])));
    return function(inputs).to_vector<double>();
  };
  std::vector<double> slopes = output_at(centre + eps);
  const std::vector<double> below = output_at(centre - eps);
  for (std::size_t j = 0; j < slopes.size(); ++j) slopes[j] = (slopes[j] - below.at(j)) / (2 * eps);
  return slopes;
}

}  // namespace

void detail::throw_wrong_input_count(std::size_t count) {
  fail("gradcheck: the function cannot be called with {} tensors", count);
}

GradcheckReport detail::gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                                  const GradcheckOptions& options) {
  if (!(options.eps > 0)) fail("gradcheck: eps is {}, but must be positive", options.eps);
  const Untaped untaped;
  std::vector<Tensor> copies;
  copies.reserve(inputs.size());
  for (const Tensor& input : inputs)
    copies.push_back(is_floating(input.dtype()) ? input.to(DType::f64).clone() : input);
  Shape output_shape;
  const Jacobians jacobians = analytic_jacobians(function, copies, inputs, output_shape);

  GradcheckReport report;
  double worst = -1;
  for (std::size_t k = 0; k < copies.size(); ++k) {
    if (!is_floating(copies[k].dtype())) continue;
    const std::vector<double> values = copies[k].to_vector<double>();
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::vector<double> numeric = central_difference(function, copies, k, values, i, options.eps);
      for (std::size_t j = 0; j < jacobians[k].size(); ++j) {
        const double analytic = jacobians[k][j][i];
        const double error = std::abs(analytic - numeric.at(j));
        double excess = error == 0 ? 0 : error / (options.atol + options.rtol * std::abs(numeric[j]));
        if (std::isnan(excess)) excess = INFINITY;
        if (excess <= worst) continue;
        worst = excess;
        report = {excess <= 1,
                  k,
                  element_at(static_cast<std::int64_t>(i), copies[k].shape()),
                  element_at(static_cast<std::int64_t>(j), output_shape),
                  analytic,
                  numeric[j]};
      }
    }
  }
  return report;
}

std::string to_string(const GradcheckReport& report) {
  return fmt::format("gradcheck {}: worst at output{} by input {}{}: the tape gives {:.9g}, finite differences {:.9g}",
                     report.passed ? "passed" : "failed", report.output_element, report.input, report.input_element,
                     report.analytic, report.numeric);
}

std::ostream& operator<<(std::ostream& stream, const GradcheckReport& report) { return stream << to_string(report); }

}  // namespace reel
