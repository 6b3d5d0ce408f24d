#include "cuda/cudnn/graph_api.h"

#include <cudnn_frontend.h>
#include <reel/core/settings.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include "cuda/cudnn/library.h"
#include "cuda/tuner.h"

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

class Translator {
 public:
  explicit Translator(const Instruction& instruction) : instruction_(instruction) {
    const fe::DataType_t wide = frontend_type(widened(instruction.operands[0].dtype));
    graph_->set_compute_data_type(wide).set_intermediate_data_type(wide);
  }

  GraphPtr operator()(const ConvolutionNode& node) {
    const auto with_geometry = [&](auto attributes) {
      attributes.set_pre_padding(list(node.padding_before))
          .set_post_padding(list(node.padding_after))
          .set_stride(list(node.stride))
          .set_dilation(list(node.dilation));
      return attributes;
    };
    if (is_result(node.y)) {
      output(node.y,
             graph_->conv_fprop(input(node.x), input(node.w), with_geometry(fe::graph::Conv_fprop_attributes())));
    } else if (is_result(node.x)) {
      output(node.x,
             graph_->conv_dgrad(input(node.y), input(node.w), with_geometry(fe::graph::Conv_dgrad_attributes())));
    } else {
      output(node.w,
             graph_->conv_wgrad(input(node.y), input(node.x), with_geometry(fe::graph::Conv_wgrad_attributes())));
    }
    return graph_;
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

  const Instruction& instruction_;
  GraphPtr graph_ = std::make_shared<fe::graph::Graph>();
};

void exclude_unfit_engines(fe::graph::Graph& graph, const Instruction& instruction, const EngineRules& rules) {
  using Note = fe::NumericalNote_t;
  // The transforms also spread one NaN or infinity over a whole tile.
  std::vector<Note> inexact{Note::DOWN_CONVERT_INPUTS, Note::REDUCED_PRECISION_REDUCTION, Note::FFT, Note::WINOGRAD};
  if (instruction.operands[0].dtype == DType::f32 && !allows_tf32()) inexact.push_back(Note::TENSOR_CORE);
  if (is_deterministic()) inexact.push_back(Note::NONDETERMINISTIC);
  graph.deselect_numeric_notes(inexact);
  if (rules.max_workspace_bytes) graph.deselect_workspace_greater_than(*rules.max_workspace_bytes);
  if (!rules.may_compile) graph.deselect_behavior_notes({fe::BehaviorNote_t::RUNTIME_COMPILATION});
}

KernelPtr build_engine(const GraphPtr& graph, std::int64_t index, const Instruction& instruction) {
  if (graph->build_plan_at_index(index).is_bad()) return nullptr;
  const auto run = [graph, index, description = to_string(instruction)](Arguments arguments, std::byte* workspace) {
    std::unordered_map<std::int64_t, void*> addresses;
    for (std::size_t i = 0; i < arguments.size(); ++i) addresses[uid_of(i)] = arguments[i].data;
    auto status = graph->execute_plan_at_index(handle(), addresses, workspace, index);
    if (status.is_bad()) fail("{}: cuDNN: {}", description, status.get_message());
  };
  return make_kernel(name_of(instruction), graph->get_workspace_size_plan_at_index(index), run);
}

}  // namespace

KernelPtr graph_kernel(const Instruction& instruction, const Node& node, const EngineRules& rules, Effort effort) {
  for (const fe::HeurMode_t heuristic : {fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}) {
    const GraphPtr graph = std::visit(Translator(instruction), node);
    if (graph->validate().is_bad() || graph->build_operation_graph(handle()).is_bad() ||
        graph->create_execution_plans({heuristic}).is_bad()) {
      continue;
    }
    exclude_unfit_engines(*graph, instruction, rules);
    std::vector<Candidate> candidates;
    for (std::int64_t index = 0; index < graph->get_execution_plan_count(); ++index) {
      std::string name;
      if (graph->get_plan_name_at_index(index, name).is_bad()) continue;
      candidates.push_back({name, [&, index] { return build_engine(graph, index, instruction); }});
    }
    if (KernelPtr kernel = choose_kernel(instruction, version(), candidates, effort)) return kernel;
  }
  return nullptr;
}

}  // namespace reel::cuda::cudnn
