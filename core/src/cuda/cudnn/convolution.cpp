#include <cudnn_frontend.h>
#include <reel/core/settings.h>
#include <reel/internal/fail.h>
#include <reel/internal/layout.h>

#include <algorithm>

#include "cuda/cudnn/library.h"
#include "cuda/tuner.h"
#include "ops/conv.h"

// The only file that includes cudnn-frontend, which is slow to compile.
namespace reel::cuda::cudnn {
namespace {

namespace fe = cudnn_frontend;
using Form = ops::Conv::Form;
using GraphPtr = std::shared_ptr<fe::graph::Graph>;

constexpr std::int64_t kWorkspaceAllowance = std::int64_t{256} << 20;

fe::DataType_t data_type(DType dtype) {
  constexpr fe::DataType_t kTypes[] = {fe::DataType_t::DOUBLE, fe::DataType_t::FLOAT, fe::DataType_t::BFLOAT16,
                                       fe::DataType_t::HALF};
  return kTypes[static_cast<std::size_t>(dtype)];
}

std::int64_t uid_of(std::size_t operand) { return static_cast<std::int64_t>(operand) + 1; }

/// cuDNN reads the layout off the strides, those of dimensions of size 1 too, so all are spelled out.
void describe_operand(fe::graph::Tensor_attributes& tensor, const Instruction& instruction, std::size_t operand) {
  const Access& access = instruction.operands[operand];
  const Strides strides = dense_strides(access.shape, DimOrder::channels_last(4));
  tensor.set_uid(uid_of(operand))
      .set_data_type(data_type(access.dtype))
      .set_dim({access.shape.begin(), access.shape.end()})
      .set_stride({strides.begin(), strides.end()})
      .set_alignment(access.alignment());
}

template <class Attributes>
Attributes geometry(const ConvOptions& options) {
  Attributes attributes;
  attributes.set_padding({options.padding.h, options.padding.w})
      .set_stride({options.stride.h, options.stride.w})
      .set_dilation({options.dilation.h, options.dilation.w});
  return attributes;
}

GraphPtr operation_graph(const Instruction& instruction) {
  const ops::Conv& op = *instruction.op.as<ops::Conv>();
  auto graph = std::make_shared<fe::graph::Graph>();
  graph->set_compute_data_type(data_type(widened(instruction.operands[0].dtype)));
  const auto input = [&](std::size_t operand) {
    fe::graph::Tensor_attributes tensor;
    describe_operand(tensor, instruction, operand);
    return graph->tensor(tensor);
  };
  std::shared_ptr<fe::graph::Tensor_attributes> result;
  if (op.form == Form::forward) {
    result = graph->conv_fprop(input(0), input(1), geometry<fe::graph::Conv_fprop_attributes>(op.options));
  } else if (op.form == Form::input_gradient) {
    result = graph->conv_dgrad(input(0), input(1), geometry<fe::graph::Conv_dgrad_attributes>(op.options));
  } else {
    result = graph->conv_wgrad(input(1), input(0), geometry<fe::graph::Conv_wgrad_attributes>(op.options));
  }
  describe_operand(result->set_output(true), instruction, 2);
  return graph;
}

void exclude_unfit_engines(fe::graph::Graph& graph, const Instruction& instruction) {
  using Note = fe::NumericalNote_t;
  // The transforms also spread one NaN or infinity over a whole tile.
  std::vector<Note> inexact{Note::DOWN_CONVERT_INPUTS, Note::REDUCED_PRECISION_REDUCTION, Note::FFT, Note::WINOGRAD};
  if (instruction.operands[0].dtype == DType::f32 && !allows_tf32()) inexact.push_back(Note::TENSOR_CORE);
  if (is_deterministic()) inexact.push_back(Note::NONDETERMINISTIC);
  std::int64_t operand_bytes = 0;
  for (const Access& operand : instruction.operands) operand_bytes += span_bytes(operand);
  graph.deselect_numeric_notes(inexact).deselect_workspace_greater_than(kWorkspaceAllowance + 2 * operand_bytes);
  // These take up to a second each to build, which pays only where there is no fast precompiled engine.
  if (instruction.op.as<ops::Conv>()->options.groups == 1) {
    graph.deselect_behavior_notes({fe::BehaviorNote_t::RUNTIME_COMPILATION});
  }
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

KernelPtr choose_engine(const Instruction& instruction, fe::HeurMode_t heuristic, Effort effort) {
  const GraphPtr graph = operation_graph(instruction);
  if (graph->validate().is_bad() || graph->build_operation_graph(handle()).is_bad() ||
      graph->create_execution_plans({heuristic}).is_bad()) {
    return nullptr;
  }
  exclude_unfit_engines(*graph, instruction);
  std::vector<Candidate> candidates;
  for (std::int64_t index = 0; index < graph->get_execution_plan_count(); ++index) {
    std::string name;
    if (graph->get_plan_name_at_index(index, name).is_bad()) continue;
    candidates.push_back({name, [&, index] { return build_engine(graph, index, instruction); }});
  }
  return choose_kernel(instruction, version(), candidates, effort);
}

}  // namespace

KernelPtr convolution(const Instruction& instruction, Effort effort) {
  // cuDNN's engines differ in what they can address; the decomposition works through a large batch in chunks.
  const auto is_supported = [](const Access& operand) {
    return numel(operand.shape) > 0 && numel(operand.shape) <= std::numeric_limits<int>::max() &&
           operand.alignment() >= 4;
  };
  if (!std::ranges::all_of(instruction.operands, is_supported)) return nullptr;
  const KernelPtr kernel = choose_engine(instruction, fe::HeurMode_t::A, effort);
  return kernel != nullptr ? kernel : choose_engine(instruction, fe::HeurMode_t::FALLBACK, effort);
}

}  // namespace reel::cuda::cudnn
