// Runs the examples and the benchmark as a user would.
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "data/bytes.h"
#include "data/http_server.h"
#include "program.h"
#include "support/testing.h"
#include "tiny_sets.h"

namespace reel::testing {
namespace {

using Json = nlohmann::json;

bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

DEVICE_TEST("mnist learns from its default folder, and ends with its results in JSON") {
  const TempDir dir;
  write_tiny_mnist(dir / "datasets/mnist", 100);
  const Outcome outcome = run_in(dir.path(), {"mnist", "--epochs", "4", "--batch-size", "20", "--json"});
  const Json results = outcome.json();
  CHECK(results["test_accuracy"].get<double>() >= 0.9);
  CHECK(results["test_accuracy"].get<double>() <= 1);
  CHECK(results["train_seconds"].get<double>() > 0);
  CHECK(results["device"].get<std::string>() == to_string(default_device()));
  CHECK(results["precision"] == (default_device() == Device::cuda ? "bf16" : "fp32"));
  CHECK(results["dataset"] == "MNIST");
  CHECK(contains(outcome.out, "epoch 4/4 [########################] 5/5"));
  CHECK(outcome.out.find_first_of("\r\033") == std::string::npos);
  CHECK(outcome.err.empty());
}

DEVICE_TEST("mnist learns in each precision, and eagerly") {
  const TempDir dir;
  write_tiny_mnist(dir / "my data", 40);
  for (const std::string precision : {"fp32", "bf16", "fp16"}) {
    CAPTURE(precision);
    std::vector<std::string> command{"mnist",           "--data",      "my data", "--epochs=6",
                                     "--batch-size=10", "--precision", precision, "--json"};
    if (precision == "fp32") command.emplace_back("--eager");
    const Json results = run_in(dir.path(), command).json();
    CHECK(results["precision"] == precision);
    CHECK(results["eager"] == (precision == "fp32"));
    CHECK(results["test_accuracy"].get<double>() >= 0.8);
  }
}

TEST_CASE("the seed decides a run") {
  const TempDir dir;
  write_tiny_mnist(dir.path(), 10);
  const auto loss_with = [&](const char* seed) {
    return run_in(dir.path(), {"mnist", "--data", ".", "--epochs", "1", "--device", "cpu", "--seed", seed}).last_loss();
  };
  const double loss = loss_with("10");
  CHECK(loss_with("010") == loss);
  CHECK(loss_with("0") != loss);
}

DEVICE_TEST("cifar10 trains with a batch size above the size of the set") {
  const TempDir dir;
  write_tiny_cifar10(dir / "datasets/cifar-10");
  const Outcome outcome = run_in(dir.path(), {"cifar10", "--epochs", "1", "--json"});
  const Json results = outcome.json();
  CHECK(results["dataset"] == "CIFAR-10");
  CHECK(results["device"].get<std::string>() == to_string(default_device()));
  CHECK(contains(outcome.out, "5 training and 1 test images"));
  CHECK(outcome.last_loss() == doctest::Approx(2.3).epsilon(0.3));  // ln 10, as it has learnt nothing yet.
}

TEST_CASE("--help names every flag") {
  for (const char* program : {"mnist", "cifar10"}) {
    const Outcome outcome = run_in(".", {program, "--help"});
    CHECK(outcome.exit_code == 0);
    for (const std::string flag : {"--data", "--download", "--device", "--precision", "--epochs", "--batch-size",
                                   "--seed", "--eager", "--json"}) {
      CHECK_MESSAGE(contains(outcome.out, flag), flag);
    }
  }
}

TEST_CASE("a bad flag is refused in one line") {
  const auto mnist = [](const char* flag) { return run_in(".", {"mnist", flag}); };
  check_refused(mnist("--epochs=0"), "--epochs: got '0', but wants a whole number from 1");
  check_refused(mnist("--epochs=1.5"), "--epochs: got '1.5'");
  check_refused(mnist("--epochs=99999999999999999999"), "--epochs: got '9");
  check_refused(mnist("--batch-size=-4"), "--batch-size: got '-4'");
  check_refused(mnist("--seed=x"), "--seed: got 'x'");
  check_refused(mnist("--device=tpu"), "tpu not in {auto,cpu,cuda}");
  check_refused(mnist("--precision=int8"), "int8 not in {fp32,bf16,fp16}");
  check_refused(mnist("--data"), "--data");
  check_refused(mnist("--fast"), "--fast");
}

TEST_CASE("--device cuda is refused without a GPU" * doctest::skip(has_gpu())) {
  check_refused(run_in(".", {"mnist", "--device", "cuda"}), "cuda");
}

TEST_CASE("missing or damaged data is refused in one line, and never replaced by another set") {
  const TempDir dir;
  check_refused(run_in(dir.path(), {"cifar10"}), "CIFAR-10 is not in datasets/cifar-10: pass --download");
  check_refused(run_in(dir.path(), {"mnist", "--data", "nowhere"}), "nowhere");

  write_tiny_mnist(dir / "datasets/mnist", 10);
  const std::string images = dir / "datasets/mnist/train-images-idx3-ubyte";
  write_bytes(images, read_bytes(images).substr(0, 1000));
  check_refused(run_in(dir.path(), {"mnist"}), "train-images-idx3-ubyte");
  std::filesystem::remove(images);
  check_refused(run_in(dir.path(), {"mnist"}), "train-images-idx3-ubyte");
}

TEST_CASE("--download keeps nothing that has the wrong hash" * doctest::skip(!REEL_HAS_DOWNLOAD)) {
  const Reply forged = http_reply("200 OK", "not the data");
  const HttpServer server{{{"/train-images-idx3-ubyte.gz", forged}, {"/cifar-10-binary.tar.gz", forged}}};
  setenv("REEL_DATA_MIRROR", server.url().c_str(), 1);
  for (const char* program : {"mnist", "cifar10"}) {
    const TempDir dir;
    const Outcome outcome = run_in(dir.path(), {program, "--download", "--data", "."});
    CHECK(outcome.exit_code == 1);
    CHECK_MESSAGE(contains(outcome.err, server.url()), outcome.err);
    CHECK(std::filesystem::is_empty(dir.path()));
  }
  unsetenv("REEL_DATA_MIRROR");
  CHECK(server.requests().size() == 2);
}

DEVICE_TEST("reel_bench prints the fields of its peers") {
  const Json result = run_in(".", {"reel_bench", "mlp"}).json();
  CHECK(result["workload"] == "mlp");
  CHECK(result["mode"] == "reel_compile");
  CHECK(result["step_ms"].get<double>() > 0);
  CHECK(result["spread_ms"].get<double>() >= 0);
  CHECK(result["setup_s"].get<double>() >= 0);
  CHECK(result["reserved_mib"].get<int>() >= 7);  // 669,706 weights, and two moments for each.
  CHECK(result["loss"].get<double>() < 2);        // It trains: the first loss is ln 10.
  CHECK(result.contains("target_ms") == (default_device() == Device::cuda));
}

DEVICE_TEST("reel_bench --steps runs each workload untimed") {
  const Outcome outcome = run_in(".", {"reel_bench", "mlp", "mnist_cnn", "--eager", "--steps", "2"});
  const Json last = outcome.json();
  CHECK(Json::parse(outcome.out.substr(0, outcome.out.find('\n')))["workload"] == "mlp");
  CHECK(last["workload"] == "mnist_cnn");
  CHECK(last["mode"] == "reel_eager");
  CHECK(last["steps"] == 2);
  CHECK_FALSE(last.contains("step_ms"));
}

TEST_CASE("reel_bench refuses an unknown workload before it runs any") {
  const Outcome outcome = run_in(".", {"reel_bench", "mlp", "resnet1000"});
  check_refused(outcome, "resnet1000 not in {mlp,");
  CHECK(outcome.out.empty());
  check_refused(run_in(".", {"reel_bench"}), "WORKLOAD is required");
}

}  // namespace
}  // namespace reel::testing
