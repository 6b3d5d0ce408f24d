#pragma once

#include <reel/data/loader.h>

#include <string>

namespace reel::examples {

/// A text file as tokens on the default device, one for each byte. Its last tenth is held out.
class Text {
 public:
  /// Throws unless both parts are longer than `context`.
  Text(const std::string& path, std::int64_t context);

  [[nodiscard]] std::int64_t vocabulary() const { return std::ssize(alphabet_); }
  [[nodiscard]] std::int64_t context() const { return context_; }
  [[nodiscard]] std::int64_t training_size() const { return train_.numel(); }

  /// Passages [count, context] from random places of the training part, and the token after each of their tokens.
  [[nodiscard]] data::Batch draw(std::int64_t count) const;
  /// The held-out part, cut into such passages.
  [[nodiscard]] data::Dataset held_out() const;

  [[nodiscard]] std::string decode(const Tensor& tokens) const;

 private:
  std::int64_t context_;
  /// The bytes that occur. A token is a position among them.
  std::string alphabet_;
  Tensor train_;
  Tensor held_out_;
};

}  // namespace reel::examples
