#include "common/command_line.h"

#include <fmt/core.h>
#include <reel/core/device.h>

#include <charconv>
#include <exception>
#include <string>

namespace reel::examples {
namespace {

constexpr int kLargestCount = 1'000'000'000;

DType precision_named(const std::string& name) {
  if (name.empty()) return default_device() == Device::cuda ? DType::bf16 : DType::f32;
  if (name == "bf16") return DType::bf16;
  return name == "fp16" ? DType::f16 : DType::f32;
}

}  // namespace

CLI::Validator count_from(int least) {
  const auto check = [least](std::string& text) -> std::string {
    const char* end = text.data() + text.size();
    int value = 0;
    const auto parsed = std::from_chars(text.data(), end, value);
    if (parsed.ec != std::errc{} || parsed.ptr != end || value < least || value > kLargestCount) {
      return fmt::format("got '{}', but wants a whole number from {} to {}", text, least, kLargestCount);
    }
    text = std::to_string(value);  // CLI11 would read a leading zero as the mark of octal.
    return {};
  };
  return {check, ""};
}

int run_on_device(CLI::App& app, int argc, char** argv, const std::function<void()>& body) {
  std::string device = "auto";
  app.add_option("--device", device, "Where to compute; auto is the GPU if there is one")
      ->check(CLI::IsMember({"auto", "cpu", "cuda"}))
      ->option_text("auto|cpu|cuda");
  app.get_formatter()->column_width(32);

  try {
    app.parse(argc, argv);
    set_default_device(parse_device(device));
    body();
    return 0;
  } catch (const CLI::Success& request_for_help) {
    return app.exit(request_for_help);
  } catch (const CLI::ParseError& error) {
    fmt::print(stderr, "{}: {} (see --help)\n", app.get_name(), error.what());
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", app.get_name(), error.what());
  }
  return 1;
}

int run_program(CLI::App& app, int argc, char** argv, const std::function<void(const Compute&)>& body) {
  std::string precision;
  bool eager = false;
  app.add_option("--precision", precision, "By default bf16 on the GPU and fp32 on the CPU")
      ->check(CLI::IsMember({"fp32", "bf16", "fp16"}))
      ->option_text("fp32|bf16|fp16");
  app.add_flag("--eager", eager, "Launch each op by itself, without compile");
  return run_on_device(app, argc, argv, [&] { body({.precision = precision_named(precision), .eager = eager}); });
}

}  // namespace reel::examples
