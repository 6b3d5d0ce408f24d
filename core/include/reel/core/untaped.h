#pragma once

#include <cstdint>

namespace reel {

/// Hides this thread's ops from the tapes that are open, until the scope ends. It is for writes to a model's state
/// (initializing, loading, updating), which may then go in place. A tape that saved the old values refuses to run back.
class Untaped {
 public:
  Untaped();
  ~Untaped();
  Untaped(const Untaped&) = delete;
  Untaped& operator=(const Untaped&) = delete;

 private:
  std::uint64_t previously_hidden_;
};

}  // namespace reel
