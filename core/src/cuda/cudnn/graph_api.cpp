#include "cuda/cudnn/graph_api.h"

#include <cudnn_frontend.h>
#include <reel/core/settings.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>
#include <reel/internal/tensor_impl.h>

#include "cuda/cudnn/compile_allowance.h"
#include "cuda/cudnn/library.h"
#include "cuda/tuner.h"
#include "runtime/disk_cache.h"
#include "runtime/environment.h"

namespace reel::cuda::cudnn {
namespace {

namespace fe = cudnn_frontend;
using GraphPtr = std::shared_ptr<fe::graph::Graph>;
using TensorPtr = std::shared_ptr<fe::graph::Tensor_attributes>;

fe::DataType_t frontend_type(DType dtype) {
  using Type = fe::DataType_t;
  constexpr Type kTypes[] = {Type::DOUBLE, Type::FLOAT, Type::BFLOAT16, Type::HALF,
                             Type::INT64,  Type::INT32, Type::UINT8,    Type::BOOLEAN};
  return kTypes[static_cast<std::size_t>(dtype)];
}

std::int64_t uid_of(std::size_t operand) { return static_cast<std::int64_t>(operand) + 1; }
std::vector<std::int64_t> list(const Dims& dims) { return {dims.begin(), dims.end()}; }

/// A graph, and the device memory of its constants, which are numbered on from the instruction's operands.
struct Translation {
  GraphPtr graph = std::make_shared<fe::graph::Graph>();
  std::vector<std::shared_ptr<Storage>> constants;
};

class Translator {
 public:
  Translator(const Instruction& instruction, Translation& translation)
      : instruction_(instruction), graph_(translation.graph), constants_(translation.constants) {
    const DType dtype = instruction.operands[0].dtype;
    const fe::DataType_t wide = frontend_type(widened(dtype));
    graph_->set_io_data_type(frontend_type(dtype)).set_compute_data_type(wide).set_intermediate_data_type(wide);
  }

  void operator()(const ConvolutionNode& node) {
    const auto with_geometry = [&](auto attributes) {
      attributes.set_pre_padding(list(node.padding_before))
          .set_post_padding(list(node.padding_after))
          .set_stride(list(node.stride))
          .set_dilation(list(node.dilation));
      return attributes;
    };
    if (is_result(node.y)) {
      TensorPtr y = graph_->conv_fprop(input(node.x), input(node.w), with_geometry(fe::graph::Conv_fprop_attributes()));
      const auto pointwise = [](fe::PointwiseMode_t mode) { return fe::graph::Pointwise_attributes().set_mode(mode); };
      for (const Port& addend : node.addends)
        y = graph_->pointwise(y, input(addend), pointwise(fe::PointwiseMode_t::ADD));
      output(node.y, node.has_relu ? graph_->pointwise(y, pointwise(fe::PointwiseMode_t::RELU_FWD)) : y);
      if (node.sums.empty()) return;
      const auto [sum, squares] = graph_->genstats(y, fe::graph::Genstats_attributes());
      outputs(node.sums, std::array{squares, sum});
    } else if (is_result(node.x)) {
      output(node.x,
             graph_->conv_dgrad(input(node.y), input(node.w), with_geometry(fe::graph::Conv_dgrad_attributes())));
    } else {
      output(node.w,
             graph_->conv_wgrad(input(node.y), input(node.x), with_geometry(fe::graph::Conv_wgrad_attributes())));
    }
  }

  void operator()(const NormNode& node) {
    TensorPtr eps = graph_->tensor(fe::graph::Tensor_attributes(static_cast<float>(node.eps)));
    const std::vector<std::int64_t> ones(node.x.shape.size(), 1);
    eps->set_dim(ones).set_stride(ones);
    const auto training = [&](auto attributes) {
      attributes.set_forward_phase(fe::NormFwdPhase_t::TRAINING).set_epsilon(eps);
      return attributes;
    };
    const TensorPtr x = input(node.x);
    const TensorPtr weight = input(node.weight);
    if (node.kind == NormKind::rms) {
      outputs({node.y, node.inverse_deviation}, graph_->rmsnorm(x, weight, training(fe::graph::Rmsnorm_attributes())));
      return;
    }
    const TensorPtr bias = input(node.bias.value());
    outputs({node.y, node.mean.value(), node.inverse_deviation},
            node.kind == NormKind::layer
                ? graph_->layernorm(x, weight, bias, training(fe::graph::Layernorm_attributes()))
                : graph_->instancenorm(x, weight, bias, training(fe::graph::Instancenorm_attributes())));
  }

  void operator()(const NormBackwardNode& node) {
    const TensorPtr dy = input(node.dy);
    const TensorPtr x = input(node.x);
    const TensorPtr weight = input(node.weight);
    const TensorPtr inverse_deviation = input(node.inverse_deviation);
    if (node.kind == NormKind::rms) {
      outputs({node.dx, node.dweight},
              graph_->rmsnorm_backward(dy, x, weight, inverse_deviation,
                                       fe::graph::Rmsnorm_backward_attributes().has_dbias(false)));
      return;
    }
    fe::graph::Layernorm_backward_attributes attributes;
    attributes.set_saved_mean_and_inv_variance(input(node.mean.value()), inverse_deviation);
    outputs({node.dx, node.dweight, node.dbias.value()}, graph_->layernorm_backward(dy, x, weight, attributes));
  }

  void operator()(const AttentionNode& node) {
    const auto with_options = [&](auto attributes) {
      attributes.set_attn_scale(static_cast<float>(node.scale)).set_causal_mask(node.is_causal);
      if (node.bias) attributes.set_bias(input(*node.bias));
      if (node.seed) {
        const TensorPtr seed = input(*node.seed);
        attributes.set_dropout(static_cast<float>(node.dropout_p), seed, constant<std::int64_t>(1, 0));
      }
      return attributes;
    };
    const TensorPtr query = input(node.query);
    const TensorPtr key = input(node.key);
    const TensorPtr value = input(node.value);
    if (!node.gradients) {
      outputs({node.output, node.log_sum_exp},
              graph_->sdpa(query, key, value, with_options(fe::graph::SDPA_attributes()).set_generate_stats(true)));
      return;
    }
    auto attributes = with_options(fe::graph::SDPA_backward_attributes());
    attributes.set_deterministic_algorithm(is_deterministic());
    if (node.gradients->scores) attributes.set_dbias(input(*node.gradients->scores));
    // Unless it is told the lengths, cuDNN scores the unused part of its last tile as 0. That overflows, and makes the
    // gradient NaN, where a row's true scores are all far below 0.
    constexpr std::int64_t kTile = 128;
    if (node.query.shape[2] % kTile != 0 || node.key.shape[2] % kTile != 0) {
      const auto lengths = [&](const Port& port) { return constant(port.shape[0], static_cast<int>(port.shape[2])); };
      attributes.set_padding_mask(true).set_seq_len_q(lengths(node.query));
      attributes.set_seq_len_kv(lengths(node.key));
    }
    outputs({node.gradients->query, node.gradients->key, node.gradients->value},
            graph_->sdpa_backward(query, key, value, input(node.output), input(node.gradients->output),
                                  input(node.log_sum_exp), attributes));
  }

 private:
  [[nodiscard]] bool is_result(const Port& port) const { return port.operand >= instruction_.input_count; }

  void describe(fe::graph::Tensor_attributes& tensor, const Port& port) const {
    const Access& access = instruction_.operands[port.operand];
    tensor.set_uid(uid_of(port.operand))
        .set_data_type(frontend_type(access.dtype))
        .set_dim(list(port.shape))
        .set_stride(list(port.strides))
        .set_alignment(access.alignment());
  }

  TensorPtr input(const Port& port) {
    fe::graph::Tensor_attributes tensor;
    describe(tensor, port);
    return graph_->tensor(tensor);
  }

  void output(const Port& port, const TensorPtr& tensor) const { describe(tensor->set_output(true), port); }

  void outputs(const std::vector<Port>& ports, std::span<const TensorPtr> tensors) const {
    for (std::size_t i = 0; i < ports.size(); ++i) output(ports[i], tensors[i]);
  }

  /// `count` times `value`, as [count, 1, 1, 1].
  template <class T>
  TensorPtr constant(std::int64_t count, T value) {
    const std::int64_t uid = uid_of(instruction_.operands.size() + constants_.size());
    Storage& storage = *constants_.emplace_back(std::make_shared<Storage>(Device::cuda, count * sizeof(T)));
    storage.allocate();
    backend().upload(storage.data(), std::vector<T>(count, value).data(), storage.bytes());
    fe::graph::Tensor_attributes tensor;
    tensor.set_uid(uid).set_data_type(frontend_type(dtype_of<T>())).set_dim({count, 1, 1, 1}).set_stride({1, 1, 1, 1});
    return graph_->tensor(tensor);
  }

  const Instruction& instruction_;
  GraphPtr graph_;
  std::vector<std::shared_ptr<Storage>>& constants_;
};

void exclude_unfit_engines(fe::graph::Graph& graph, const Instruction& instruction, const EngineRules& rules) {
  using Note = fe::NumericalNote_t;
  std::vector<Note> inexact{Note::DOWN_CONVERT_INPUTS, Note::REDUCED_PRECISION_REDUCTION};
  if (!rules.may_transform) inexact.insert(inexact.end(), {Note::FFT, Note::WINOGRAD});
  if (instruction.operands[0].dtype == DType::f32 && !allows_tf32()) inexact.push_back(Note::TENSOR_CORE);
  if (is_deterministic()) inexact.push_back(Note::NONDETERMINISTIC);
  graph.deselect_numeric_notes(inexact);
  if (rules.max_workspace_bytes) graph.deselect_workspace_greater_than(*rules.max_workspace_bytes);
  if (!rules.may_compile) graph.deselect_behavior_notes({fe::BehaviorNote_t::RUNTIME_COMPILATION});
}

/// The plan at `index` must have been built.
KernelPtr kernel_of(const Translation& translation, std::int64_t index, const Instruction& instruction) {
  const auto run = [translation, index, description = to_string(instruction)](Arguments arguments,
                                                                              std::byte* workspace) {
    std::unordered_map<std::int64_t, void*> addresses;
    std::size_t next = 0;
    for (const Argument& argument : arguments) addresses[uid_of(next++)] = argument.data;
    for (const auto& constant : translation.constants) addresses[uid_of(next++)] = constant->data();
    auto status = translation.graph->execute_plan_at_index(handle(), addresses, workspace, index);
    if (status.is_bad()) fail("{}: cuDNN: {}", description, status.get_message());
  };
  return make_kernel(name_of(instruction), translation.graph->get_workspace_size_plan_at_index(index), run);
}

Translation translate(const Instruction& instruction, const Node& node) {
  Translation translation;
  std::visit(Translator(instruction, translation), node);
  return translation;
}

/// Calls `on_built` with the graph after each plan that it builds.
KernelPtr best_engine(const Instruction& instruction, const Node& node, const EngineRules& rules, Effort effort,
                      const std::function<void(const fe::graph::Graph&)>& on_built) {
  using Heuristics = std::vector<fe::HeurMode_t>;
  Heuristics first{fe::HeurMode_t::A};
  if (effort != Effort::quick) first.push_back(fe::HeurMode_t::FALLBACK);
  for (const Heuristics& heuristics : {first, Heuristics{fe::HeurMode_t::FALLBACK}}) {
    const Translation translation = translate(instruction, node);
    fe::graph::Graph& graph = *translation.graph;
    if (graph.validate().is_bad() || graph.build_operation_graph(handle()).is_bad() ||
        graph.create_execution_plans(heuristics).is_bad()) {
      continue;
    }
    exclude_unfit_engines(graph, instruction, rules);
    const auto build = [&](std::int64_t index) -> KernelPtr {
      if (graph.build_plan_at_index(index).is_bad()) return nullptr;
      on_built(graph);
      return kernel_of(translation, index, instruction);
    };
    std::vector<Candidate> candidates;
    for (std::int64_t index = 0; index < graph.get_execution_plan_count(); ++index) {
      std::string name;
      if (graph.get_plan_name_at_index(index, name).is_good())
        candidates.push_back({name, std::bind_front(build, index)});
    }
    if (KernelPtr kernel = choose_kernel(instruction, version(), candidates, effort)) return kernel;
  }
  return nullptr;
}

/// Null unless a plan was saved under `key`.
KernelPtr saved_engine(const Instruction& instruction, Translation translation, const std::string& key) {
  const std::optional<std::string> saved = disk_cache::read(key);
  if (!saved) return nullptr;
  translation.graph = std::make_shared<fe::graph::Graph>();
  const std::vector<std::uint8_t> bytes(saved->begin(), saved->end());
  const bool is_loaded =
      translation.graph->deserialize(handle(), bytes, /*enforce_precompiled=*/false, /*run_warmup=*/false).is_good();
  return is_loaded ? kernel_of(translation, 0, instruction) : nullptr;
}

}  // namespace

KernelPtr graph_kernel(const Instruction& instruction, const Node& node, const EngineRules& rules, Effort effort) {
  return best_engine(instruction, node, rules, effort, [](const fe::graph::Graph& /*graph*/) {});
}

// cuDNN can share machine code between shapes, but not in its engines for instance norm or for attention on Hopper.
KernelPtr compiled_graph_kernel(const Instruction& instruction, const Node& node, Effort effort) {
  const Translation translation = translate(instruction, node);
  if (translation.graph->validate().is_bad()) return nullptr;
  const std::string key =
      cache_key(instruction, fmt::format("plan of {} and frontend {} for graph {}, deterministic {}", version(),
                                         CUDNN_FRONTEND_VERSION, translation.graph->key(), is_deterministic()));
  if (KernelPtr kernel = saved_engine(instruction, translation, key)) return kernel;

  static CompileAllowance allowance;
  const bool may_wait = effort != Effort::planned && chooses_by_timing() && !uses_only_vendor_kernels();
  if (may_wait && allowance.is_spent()) {
    note_stopgap_kernel();
    return nullptr;
  }
  const CompileAllowance::Charge charge(allowance);
  return best_engine(instruction, node, {}, Effort::quick, [&](const fe::graph::Graph& graph) {
    std::vector<std::uint8_t> bytes;
    if (graph.serialize(bytes).is_good()) disk_cache::write(key, std::string(bytes.begin(), bytes.end()));
  });
}

}  // namespace reel::cuda::cudnn
