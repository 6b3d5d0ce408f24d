#pragma once

#include <reel/internal/formula.h>

#include <vector>

#include "plan/program.h"

namespace reel::plan {

/// Collects changes to a program's instructions, whose positions stay as they were until `commit`.
class Editor {
 public:
  explicit Editor(Program& program) : program_(program), changes_(program.instructions.size()) {}

  void insert_before(std::size_t position, Instruction instruction) {
    changes_[position].before.push_back(std::move(instruction));
  }
  void insert_after(std::size_t position, Instruction instruction) {
    changes_[position].after.push_back(std::move(instruction));
  }
  void remove(std::size_t position) { changes_[position].is_removed = true; }
  void replace(std::size_t position, std::vector<Instruction> instructions);
  [[nodiscard]] bool is_removed(std::size_t position) const { return changes_[position].is_removed; }
  [[nodiscard]] bool is_edited(std::size_t position) const {
    return is_removed(position) || !changes_[position].before.empty() || !changes_[position].after.empty();
  }

  /// Inserts a formula before `position`, and returns its result, which is a new temporary.
  Access compute_before(std::size_t position, const expr::Formula& formula, std::vector<Access> inputs,
                        const TensorSpec& result);

  void commit();

 private:
  struct Change {
    std::vector<Instruction> before;
    std::vector<Instruction> after;
    bool is_removed = false;
  };

  Program& program_;
  std::vector<Change> changes_;
};

}  // namespace reel::plan
