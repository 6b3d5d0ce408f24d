#include <reel/autograd.h>
#include <reel/optim.h>

#include <functional>
#include <map>
#include <set>

#include "cuda/generated/kernel.h"
#include "cuda/generated/moments.h"
#include "cuda/graph.h"
#include "cuda/jit.h"
#include "ops/table/evaluate.h"
#include "ops/table/scenario.h"
#include "plan/decomposition.h"
#include "plan/passes/passes.h"
#include "plan/recorder.h"
#include "support/testing.h"

// NVRTC needs no GPU, so these run everywhere: programs are recorded on CPU tensors, and never run.
namespace reel::testing {
namespace {

constexpr int kArchitecture = 90;

class Sources {
 public:
  void record(const std::function<void()>& function, bool optimized = false) {
    plan::Recorder recorder;
    const plan::UseRecorder use(&recorder);
    function();
    recorder.recording().seal();
    plan::Program program = recorder.recording().program();
    if (optimized) plan::optimize(program);
    add(program);
  }

  /// Compiles one kernel of each name, which covers the formulas, and one of each type, which covers the templates.
  std::size_t compile_representatives(bool of_names) const {
    std::set<std::string> chosen;
    for (const auto& [key, source] : of_names ? by_name_ : by_type_) chosen.insert(source);
    for (const std::string& source : chosen) CHECK(cuda::compile_source(source, kArchitecture).starts_with("\177ELF"));
    return chosen.size();
  }

 private:
  void add(const plan::Program& program) {
    for (const Instruction& instruction : program.instructions) {
      if (const cuda::GeneratedKernelPtr kernel = cuda::generate_kernel(instruction)) {
        const std::string& source = kernel->source();
        const std::size_t type = source.find("using Kernel");
        by_name_.emplace(kernel->name(), source);
        by_type_.emplace(source.substr(type, source.find('\n', type) - type), source);
      } else if (std::string_view(instruction.op.name()) != "matmul") {
        add(plan::decomposed(instruction));
      }
    }
  }

  std::map<std::string, std::string> by_name_;
  std::map<std::string, std::string> by_type_;
};

void record_table(Sources& sources, Scenario scenario, const Variant& variant) {
  for (const OpCase& op : op_cases()) {
    if (!applies(op, scenario) || (op.traits & kReads) != 0) continue;
    const std::vector<Tensor> inputs = arrange(make_inputs(op, scenario), variant, Device::cpu);
    sources.record([&] { evaluate(op, inputs, variant); });
  }
}

TEST_CASE("the kernel of every formula in the table of ops compiles") {
  Sources sources;
  record_table(sources, Scenario::plain, {.dtype = DType::bf16});
  CHECK(sources.compile_representatives(true) > 80);
}

TEST_CASE("every kind of kernel compiles for every dtype") {
  Sources sources;
  sources.record([] { (void)ones({300, 40}).t().contiguous(); });
  for (const DType dtype : {DType::f64, DType::f32, DType::bf16, DType::f16, DType::i64, DType::i32, DType::u8}) {
    const Tensor x = ones({64, 64}, {.dtype = dtype});
    const Tensor index = zeros({8}, {.dtype = DType::i64});
    sources.record([&] {
      for (const Tensor& each :
           {pow(x.t(), x), floor_divide(x, 3) % 2, sum(x, 0), argmax(x, 1), index_select(x, 0, index),
            arange(9, {.dtype = dtype}), is_floating(dtype) ? randn_like(x) : randint(9, {2})}) {
        CHECK(each.numel() > 0);
      }
    });
  }
  CHECK(sources.compile_representatives(false) > 40);
}

TEST_CASE("the kernels of optimizers, loss scaling, huge tensors and graph transfers compile") {
  const Parameter weight{ones({4})};
  optim::AdamW adamw{{weight}};
  optim::SGD sgd{{weight}, {.momentum = 0.9}};
  LossScale scale;
  Sources sources;
  sources.record([&] {
    Tape tape;
    const Gradients gradients = tape.backward(amax(rand({std::int64_t{1} << 30, 4}) * weight), scale);
    adamw.step(gradients);
    sgd.step(gradients);
  });
  CHECK(sources.compile_representatives(false) > 10);
  CHECK(cuda::compile_source(cuda::transfer_source(), kArchitecture).starts_with("\177ELF"));
}

TEST_CASE("every kind of fused loop compiles") {
  Sources sources;
  for (const auto& [shape, dtype] :
       {std::pair(Shape{4096, 64}, DType::bf16), {{600, 21}, DType::f16}, {{9, 2056}, DType::f64}}) {
    const Tensor x = ones(shape, {.dtype = dtype});
    const Parameter gain{ones({shape[1]}, {.dtype = widened(dtype)})};
    const Tensor statistic = gain.clone();
    optim::SGD sgd{{gain}};
    LossScale scale;
    const auto step = [&] {
      Tape tape;
      const Tensor y = relu(batch_norm(x, statistic, statistic.clone(), gain, {}, {.training = true}));
      sgd.step(tape.backward(mean(square(softmax(layer_norm(dropout(y, 0.5), {shape[1]}, gain), 1))), scale));
    };
    sources.record(step, true);
  }
  CHECK(sources.compile_representatives(false) > 15);
  const Instruction measured{{}, Device::cpu, {{dense_spec({2, 8}, DType::f16, Device::cpu)}}};
  CHECK(cuda::compile_source(cuda::moments_from_sums_kernel(measured)->source(), kArchitecture).starts_with("\177ELF"));
}

TEST_CASE("source that does not compile is an error with the compiler's reason") {
  CHECK_ERROR(cuda::compile_source("int broken = missing;", kArchitecture), "\"missing\" is undefined");
}

}  // namespace
}  // namespace reel::testing
