#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/element.h"
#include "runtime/instruction.h"

namespace reel {

using element::Argument;
using Arguments = std::span<const Argument>;

/// An instruction, ready to run. Preparing it may compile or tune; launching it never allocates or waits, so any
/// kernel can be captured into a graph.
class Kernel {
 public:
  explicit Kernel(std::string name, std::int64_t workspace_bytes = 0)
      : name_(std::move(name)), workspace_bytes_(workspace_bytes) {}
  virtual ~Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  /// `arguments` match the instruction's operands.
  void launch(Arguments arguments, std::byte* workspace) const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t workspace_bytes() const { return workspace_bytes_; }

 protected:
  void set_workspace_bytes(std::int64_t bytes) { workspace_bytes_ = bytes; }

 private:
  virtual void run(Arguments arguments, std::byte* workspace) const = 0;

  std::string name_;
  std::int64_t workspace_bytes_;
};

using KernelPtr = std::shared_ptr<const Kernel>;

/// A kernel from a function of the arguments and the workspace.
template <class Function>
KernelPtr make_kernel(std::string name, std::int64_t workspace_bytes, Function function) {
  class FunctionKernel final : public Kernel {
   public:
    FunctionKernel(std::string name, std::int64_t bytes, Function function)
        : Kernel(std::move(name), bytes), function_(std::move(function)) {}

   private:
    void run(Arguments arguments, std::byte* workspace) const override { function_(arguments, workspace); }
    Function function_;
  };
  return std::make_shared<FunctionKernel>(std::move(name), workspace_bytes, std::move(function));
}

/// How hard to look for a fast kernel.
enum class Effort : std::uint8_t {
  quick,    ///< The library's first suggestion, unless an earlier run has timed them.
  tuned,    ///< The fastest of the library's suggestions, or Reel's own kernel if that is clearly faster.
  planned,  ///< The fastest of them all.
};

/// The cached kernel for `instruction`: the back end's own, or else its decomposition.
KernelPtr kernel_for(const Instruction& instruction, Effort effort);

/// Lets the back end get ready, in parallel, for those of `instructions` that have no kernel yet.
void anticipate(std::span<const Instruction> instructions, Effort effort);

/// For a back end while it prepares: a better kernel may be had later, so the cache is to ask again now and then.
void note_stopgap_kernel();

/// Runs one instruction now. One that keeps coming back is worth tuning, and is tuned.
void execute(const Instruction& instruction, Arguments arguments);

/// Lists the kernels that this thread launches or captures while it lives.
class KernelTrace {
 public:
  KernelTrace();
  ~KernelTrace();
  KernelTrace(const KernelTrace&) = delete;
  KernelTrace& operator=(const KernelTrace&) = delete;

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  friend class Kernel;
  KernelTrace* outer_;
  std::vector<std::string> names_;
};

}  // namespace reel
