#include <fstream>
#include <nlohmann/json.hpp>

#include "planned.h"
#include "support/files.h"

namespace reel::testing {
namespace {

DEVICE_TEST("a profile is one real call, with each kernel's time and work") {
  const Tensor x = randn({256, 512});
  const Tensor calls = zeros({});
  const auto step = compile([&](const Tensor& a) {
    calls.add_(1);
    return matmul(a, a.t());
  });
  CHECK(step.plan().empty());
  const Profile profile = step.profile(x);
  CHECK(calls.item<double>() == 1);
  REQUIRE(profile.kernels.size() == 2);
  const Profile::Kernel& product = profile.kernels[1];
  CHECK(product.name == "matmul");
  CHECK(product.flops == 2.0 * 256 * 256 * 512);
  CHECK(product.bytes == 4 * (2 * 256 * 512 + 256 * 256));
  CHECK(product.seconds > product.floor_seconds);
  CHECK(mentions(to_string(profile), "in 2 kernels"));
  CHECK(mentions(step.plan(), "matmul  (f32[256, 512], f32[256, 512]) -> (f32[256, 256])"));

  step(x);
  CHECK(calls.item<double>() == 2);
}

TEST_CASE("a trace lays the kernels end to end, and their names stay text") {
  const Profile profile{
      {{.name = "a \"quoted\" name", .details = "", .seconds = 2e-6}, {.name = "b", .details = "", .seconds = 3e-6}}};
  const TempDir folder;
  const std::string path = folder / "trace.json";
  profile.save_trace(path);
  const auto events = nlohmann::json::parse(std::ifstream(path))["traceEvents"];
  CHECK(events[0]["name"] == "a \"quoted\" name");
  CHECK(events[1]["ts"].get<double>() == doctest::Approx(2));
  CHECK(events[1]["dur"].get<double>() == doctest::Approx(3));
  CHECK_ERROR(profile.save_trace(folder / "missing/trace.json"), "save_trace");
}

}  // namespace
}  // namespace reel::testing
