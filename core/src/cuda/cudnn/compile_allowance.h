#pragma once

#include <chrono>

namespace reel::cuda::cudnn {

/// Bounds the time that eager ops wait for cuDNN to compile, which is about a second for each shape. A model with a few
/// shapes gets them all at once, and a program whose shapes keep changing loses at most a fifth of its time.
class CompileAllowance {
  using Clock = std::chrono::steady_clock;

 public:
  /// Counts its own lifetime as compiling.
  class Charge {
   public:
    explicit Charge(CompileAllowance& allowance) : allowance_(allowance) {}
    ~Charge() { allowance_.spent_ += Clock::now() - start_; }
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;

   private:
    CompileAllowance& allowance_;
    Clock::time_point start_ = Clock::now();
  };

  [[nodiscard]] bool is_spent() const { return spent_ > std::chrono::seconds(5) + (Clock::now() - start_) / 5; }

 private:
  Clock::time_point start_ = Clock::now();
  Clock::duration spent_{};
};

}  // namespace reel::cuda::cudnn
