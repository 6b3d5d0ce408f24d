#include <reel/autograd/gradcheck.h>
#include <reel/autograd/tape.h>
#include <reel/core/pointwise.h>
#include <reel/core/random.h>
#include <reel/core/reduce.h>
#include <reel/core/shape.h>
#include <reel/core/untaped.h>
#include <reel/internal/fail.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ostream>

namespace reel {
namespace {

using detail::TensorFunction;

/// A tensor to differentiate by.
struct Subject {
  Tensor tensor;
  std::size_t position;
  std::string name;
  /// The elements to check, in row-major order.
  std::vector<std::int64_t> elements{};
  /// The tape's derivative of output element j by `elements[i]`, at [j][i].
  std::vector<std::vector<double>> jacobian{};
};

Dims element_at(std::int64_t position, const Shape& shape) {
  Dims element = shape;
  for (std::size_t dim = shape.size(); dim-- > 0; position /= shape[dim]) element[dim] = position % shape[dim];
  return element;
}

std::vector<std::int64_t> pick_elements(std::int64_t count, std::int64_t limit) {
  std::vector<std::int64_t> elements(count);
  std::iota(elements.begin(), elements.end(), 0);
  if (limit == 0 || limit >= count) return elements;
  Generator generator;
  return randperm(count, {.device = Device::cpu, .generator = &generator})
      .narrow(0, 0, limit)
      .to_vector<std::int64_t>();
}

std::vector<Tensor> copies_in_f64(const std::vector<Tensor>& inputs) {
  std::vector<Tensor> copies = inputs;
  for (Tensor& copy : copies) {
    if (is_floating(copy.dtype())) copy = copy.to(DType::f64).clone();
  }
  return copies;
}

class Check {
 public:
  Check(const TensorFunction& function, const std::vector<Tensor>& inputs, const ParameterList& state,
        const GradcheckOptions& options)
      : function_(function), originals_(inputs), inputs_(copies_in_f64(inputs)), options_(options) {
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      if (is_floating(inputs_[k].dtype())) subjects_.push_back({inputs_[k], k, fmt::format("input {}", k)});
    }
    for (std::size_t k = 0; k < state.size(); ++k) subjects_.push_back({state[k], inputs.size() + k, state[k].name()});
    if (subjects_.empty()) fail("gradcheck: none of the {} inputs is of a floating type", inputs.size());
    for (Subject& subject : subjects_) subject.elements = pick_elements(subject.tensor.numel(), options.max_elements);
  }

  GradcheckReport run() {
    fill_jacobians();
    require_repeatable();
    for (const Subject& subject : subjects_) {
      for (std::size_t i = 0; i < subject.elements.size(); ++i) compare(subject, i);
    }
    return report_;
  }

 private:
  void fill_jacobians() {
    Tape tape;
    std::vector<Tensor> watched;
    for (const Subject& subject : subjects_) tape.watch(watched.emplace_back(subject.tensor));
    for (const Tensor& original : originals_) {
      if (is_floating(original.dtype())) tape.watch(original);
    }
    const Tensor output = function_(inputs_);
    if (output.dtype() != DType::f64) {
      fail("gradcheck: the function returned {} for f64 inputs, but finite differences need f64", output.dtype());
    }
    require_no_captured_input(tape, output);
    output_shape_ = output.shape();

    const Tensor flat = output.flatten();
    for (std::int64_t j = 0; j < flat.numel(); ++j) {
      const Gradients gradients =
          tape.tracks(flat) ? tape.backward(flat[j], {.wrt = watched, .retain = true}) : Gradients();
      for (Subject& subject : subjects_) {
        std::vector<double>& row = subject.jacobian.emplace_back(subject.elements.size());
        if (!gradients.contains(subject.tensor)) continue;
        const std::vector<double> values = gradients[subject.tensor].to_vector<double>();
        std::ranges::transform(subject.elements, row.begin(), [&](std::int64_t element) { return values[element]; });
      }
    }
  }

  /// Only the copies are perturbed, so a function that captured an original would be checked against nothing.
  void require_no_captured_input(Tape& tape, const Tensor& output) const {
    if (!tape.tracks(output)) return;
    const Gradients gradients = tape.backward(sum(output), {.retain = true});
    for (std::size_t k = 0; k < originals_.size(); ++k) {
      if (gradients.contains(originals_[k])) {
        fail("gradcheck: the function reads input {} {} by itself, but must use the argument that it is given", k,
             originals_[k].shape());
      }
    }
  }

  void require_repeatable() const {
    const Tensor first = function_(inputs_);
    if (all(isclose(first, function_(inputs_), {.rtol = 1e-9, .atol = 1e-9, .equal_nan = true})).item<bool>()) return;
    fail("gradcheck: the function gives different results at each call: turn dropout off, or start with manual_seed");
  }

  /// The derivative of every output element by one element of `x`.
  [[nodiscard]] std::vector<double> central_difference(Tensor x, const Dims& element) const {
    for (const std::int64_t coordinate : element) x = x[coordinate];
    const auto centre = x.item<double>();
    x.fill_(centre + options_.eps);
    std::vector<double> slopes = function_(inputs_).to_vector<double>();
    x.fill_(centre - options_.eps);
    const std::vector<double> below = function_(inputs_).to_vector<double>();
    x.fill_(centre);
    for (std::size_t j = 0; j < slopes.size(); ++j) slopes[j] = (slopes[j] - below.at(j)) / (2 * options_.eps);
    return slopes;
  }

  void compare(const Subject& subject, std::size_t i) {
    const Dims element = element_at(subject.elements[i], subject.tensor.shape());
    const std::vector<double> numeric = central_difference(subject.tensor, element);
    for (std::size_t j = 0; j < subject.jacobian.size(); ++j) {
      const double analytic = subject.jacobian[j][i];
      const double error = std::abs(analytic - numeric.at(j));
      double excess = error == 0 ? 0 : error / (options_.atol + options_.rtol * std::abs(numeric[j]));
      if (std::isnan(excess)) excess = INFINITY;
      if (excess <= worst_) continue;
      worst_ = excess;
      report_ = {.passed = excess <= 1,
                 .input = subject.position,
                 .input_element = element,
                 .output_element = element_at(static_cast<std::int64_t>(j), output_shape_),
                 .analytic = analytic,
                 .numeric = numeric[j],
                 .input_name = subject.name};
    }
  }

  const TensorFunction& function_;
  const std::vector<Tensor>& originals_;
  std::vector<Tensor> inputs_;
  GradcheckOptions options_;
  std::vector<Subject> subjects_;
  Shape output_shape_;
  GradcheckReport report_;
  double worst_ = -1;
};

/// The gradients that `function` gives its inputs, where the last of `arguments` is that of its output.
Tensor joined_gradients(const TensorFunction& function, const std::vector<Tensor>& arguments) {
  const std::vector<Tensor> inputs(arguments.begin(), arguments.end() - 1);
  std::vector<Tensor> watched;
  std::ranges::copy_if(inputs, std::back_inserter(watched), [](const Tensor& x) { return is_floating(x.dtype()); });
  if (watched.empty()) fail("gradgradcheck: none of the {} inputs is of a floating type", inputs.size());
  Tape tape;
  for (const Tensor& x : watched) tape.watch(x);
  const Tensor loss = sum(function(inputs) * arguments.back());
  const Gradients gradients = tape.backward(loss, {.wrt = watched});
  for (Tensor& x : watched) x = gradients[x].flatten();
  return cat(watched);
}

}  // namespace

void detail::throw_wrong_input_count(std::size_t count) {
  fail("gradcheck: the function cannot be called with {} tensors", count);
}

GradcheckReport detail::gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                                  const GradcheckOptions& options, const ParameterList& state) {
  if (!(options.eps > 0)) fail("gradcheck: eps is {}, but must be positive", options.eps);
  if (options.max_elements < 0) fail("gradcheck: max_elements is {}, but must not be negative", options.max_elements);
  const Untaped untaped;
  return Check(function, inputs, state, options).run();
}

GradcheckReport detail::gradgradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                                      const GradcheckOptions& options) {
  const Untaped untaped;
  const Tensor output = function(copies_in_f64(inputs));
  Generator generator;
  std::vector<Tensor> arguments = inputs;
  arguments.push_back(randn(output.shape(), {DType::f64, output.device(), &generator}));
  return gradcheck([&](const std::vector<Tensor>& all) { return joined_gradients(function, all); }, arguments, options);
}

std::string to_string(const GradcheckReport& report) {
  return fmt::format("gradcheck {}: worst at output{} by {}{}: the tape gives {:.9g}, finite differences {:.9g}",
                     report.passed ? "passed" : "failed", report.output_element, report.input_name,
                     report.input_element, report.analytic, report.numeric);
}

std::ostream& operator<<(std::ostream& stream, const GradcheckReport& report) { return stream << to_string(report); }

}  // namespace reel
