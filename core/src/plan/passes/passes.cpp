#include "plan/passes/passes.h"

#include <fmt/format.h>
#include <reel/internal/fail.h>

#include <algorithm>
#include <ranges>

#include "runtime/environment.h"

namespace reel::plan {
namespace {

struct Pass {
  std::string_view name;
  /// Null for a part of another pass.
  void (*run)(Program&);
};

constexpr Pass kPasses[] = {
    {"dead", drop_dead_work},
    {"repeats", drop_repeats},
    {"fold_norms", fold_norms},
    {"spell_out", spell_out},
    {"pool_indices", save_pool_indices},
    {"concatenations", write_parts_in_place},
    {"rematerialize", rematerialize},
    {"padding", pad_products},
    {"epilogues", add_epilogues},
    {"keep", keep_derived_state},
    {"scalings", fold_scalings},
    {"updates", streamline_updates},
    {"fuse", fuse},
    {"recompute", nullptr},
    {"bit_masks", nullptr},
    {"early_updates", update_early},
    {"overlap", overlap},
};

}  // namespace

bool is_enabled(std::string_view pass) {
  const std::string_view setting = environment("REEL_PASSES");
  if (setting == "none") return false;
  bool enabled = true;
  for (const auto part : std::views::split(setting, ',')) {
    const std::string_view item(part.begin(), part.end());
    if (!item.starts_with('-') || std::ranges::count(kPasses, item.substr(1), &Pass::name) == 0) {
      fail("REEL_PASSES has '{}', but must be 'none' or a list, with commas, of any of -{}", item,
           fmt::join(kPasses | std::views::transform(&Pass::name), " -"));
    }
    enabled &= item.substr(1) != pass;
  }
  return enabled;
}

void optimize(Program& program) {
  for (const auto& [name, run] : kPasses) {
    if (run != nullptr && is_enabled(name)) run(program);
  }
  program.measure_buffers();
}

}  // namespace reel::plan
