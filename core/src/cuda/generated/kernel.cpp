#include "cuda/generated/kernel.h"

#include <reel/internal/fail.h>

#include <algorithm>
#include <limits>

#include "cuda/jit.h"
#include "ops/fused.h"
#include "ops/generate.h"
#include "ops/map.h"
#include "ops/reduce.h"

namespace reel::cuda {

void Fields::append(const Walk& walk) {
  append(walk.count);
  for (std::size_t loop = 0; loop < walk.rank; ++loop) append(walk.sizes[loop]);
  for (std::size_t loop = 0; loop + 1 < std::max<std::size_t>(walk.rank, 2); ++loop) {
    append(static_cast<std::int64_t>((std::uint64_t{1} << 63) / std::max<std::int64_t>(walk.sizes[loop], 1) + 1));
  }
  for (const Walk::Steps& strides : walk.strides) {
    for (std::size_t loop = 0; loop < walk.rank; ++loop) append(strides[loop]);
  }
}

std::string kernel_source(std::string_view header, std::string_view type, const std::vector<Entry>& entries) {
  std::string source =
      fmt::format("#include \"cuda/device/{}\"\nnamespace reel::element {{\nusing Kernel = {};\n", header, type);
  for (const auto& [name, call, least_blocks] : entries) {
    source += fmt::format(
        "extern \"C\" __global__ __launch_bounds__(kBlockThreads{}) void {}(const __grid_constant__ Kernel kernel) {{\n"
        "  follow_predecessor();\n  kernel.{};\n}}\n",
        least_blocks > 0 ? fmt::format(", {}", least_blocks) : "", name, call);
  }
  return source + "}\n";
}

void GeneratedKernel::define(std::string_view header, std::string_view type, std::vector<Entry> entries) {
  for (Entry& entry : entries) {
    entry.name = "reel_" + entry.name;
    std::ranges::replace(entry.name, '+', '_');
  }
  entries_ = std::move(entries);
  source_ = kernel_source(header, type, entries_);
}

void GeneratedKernel::load() {
  for (const Entry& entry : entries_) kernels_.push_back(load_kernel(source_, entry.name));
}

void GeneratedKernel::launch_entry(std::size_t entry, dim3 grid, dim3 block, const Fields& fields) const {
  cuda::launch(kernels_[entry], grid, block, fields.data());
}

void GeneratedKernel::launch_threads(std::int64_t count, const Fields& fields) const {
  const std::int64_t blocks = ceil_div(count, kBlockThreads);
  if (blocks > std::numeric_limits<std::int32_t>::max())
    fail("{}: {} elements are too many for one launch", name(), count);
  if (blocks > 0) launch_entry(0, dim3(blocks), dim3(kBlockThreads), fields);
}

KernelPtr followed_by(const KernelPtr& first, const GeneratedKernelPtr& second) {
  second->load();
  return make_kernel(first->name(), first->workspace_bytes(),
                     [first, second](Arguments arguments, std::byte* workspace) {
                       first->launch(arguments, workspace);
                       second->launch(arguments, workspace);
                     });
}

GeneratedKernelPtr generate_kernel(const Instruction& instruction) {
  const Op& op = instruction.op;
  if (op.as<ops::Map>() != nullptr) return map_kernel(instruction);
  if (op.as<ops::ForEach>() != nullptr) return for_each_kernel(instruction);
  if (op.as<ops::Reduce>() != nullptr) return reduce_kernel(instruction);
  if (op.as<ops::Fused>() != nullptr) return fused_kernel(instruction);
  if (op.as<ops::Generate>() != nullptr) return sequence_kernel(instruction);
  for (const auto make : {indexing_kernel, nonzero_kernel, cat_kernel, pool_kernel, patch_kernel, scan_kernel,
                          sort_kernel, sampling_kernel, ctc_kernel, dropout_kernel, norm_kernel, softmax_kernel,
                          class_loss_kernel, attention_kernel}) {
    if (GeneratedKernelPtr kernel = make(instruction)) return kernel;
  }
  return nullptr;
}

std::string_view element_type(DType dtype) { return dtype == DType::boolean ? "boolean" : to_string(dtype); }

std::string_view index_type(const Instruction& instruction) {
  const auto fits = [](const Access& operand) {
    return std::max(numel(operand.shape), span_bytes(operand) / size_of(operand.dtype)) < (std::int64_t{1} << 31);
  };
  return std::ranges::all_of(instruction.operands, fits) ? "u32" : "u64";
}

std::int64_t widest_pack(DType dtype) { return std::min<std::int64_t>(kVectorBytes / size_of(dtype), 8); }

bool packs_align(const Access& operand, std::span<const std::int64_t> strides, std::int64_t width) {
  const std::int64_t bytes = std::min(width * size_of(operand.dtype), kVectorBytes);
  return operand.alignment() >= bytes && std::ranges::all_of(strides, [&](std::int64_t stride) {
           return stride * size_of(operand.dtype) % bytes == 0;
         });
}

}  // namespace reel::cuda
