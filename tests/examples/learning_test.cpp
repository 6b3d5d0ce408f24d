// The examples beyond the classifiers, on data small enough for a laptop.
#include <filesystem>

#include "data/bytes.h"
#include "program.h"
#include "spatial/read_png.h"
#include "support/testing.h"
#include "tiny_sets.h"

namespace reel::testing {
namespace {

std::string repeated(const std::string& line, int count) {
  std::string text;
  while (count-- > 0) text += line;
  return text;
}

DEVICE_TEST("the language models learn a text, and write it") {
  const TempDir dir;
  write_bytes(dir / "text.txt", repeated("abcd\n", 280));
  for (const auto& [program, epochs] : {std::pair("char_lstm", "1"), std::pair("gpt", "4")}) {
    INFO(std::string(program));
    const Outcome outcome = run_in(
        dir.path(), {program, "--data", "text.txt", "--epochs", epochs, "--batch-size=1", "--sample=20", "--json"});
    CHECK(outcome.json()["held_out_loss"].get<double>() < 0.3);
    CHECK(outcome.out.find("abcd\n") != std::string::npos);
  }
}

TEST_CASE("a text saved on Windows reads as a clean one, and other files are refused") {
  const TempDir dir;
  const auto train_on = [&](const std::string& text) {
    write_bytes(dir / "text.txt", text);
    return run_in(dir.path(), {"char_lstm", "--data", "text.txt", "--epochs=1", "--batch-size=1", "--sample=1"});
  };
  CHECK(train_on("\xEF\xBB\xBF" + repeated("abcd\r\n", 260)).out.starts_with("1170 bytes of 5 kinds"));
  check_refused(train_on(repeated({'a', '\0'}, 2000)), "save it as UTF-8");
  check_refused(train_on("short"), "at least 1290 are needed");
  check_refused(run_in(dir.path(), {"gpt"}), "give a text file with --data");
}

DEVICE_TEST("the spatial transformer and the GAN draw their grids") {
  const TempDir dir;
  write_tiny_mnist(dir.path(), 20);
  for (const std::string program : {"spatial_transformer", "dcgan"}) {
    INFO(std::string(program));
    CHECK(run_in(dir.path(), {program, "--data=.", "--epochs=2", "--batch-size=10", "--json"})
              .json()["train_seconds"]
              .get<double>() > 0);
    CHECK(stddev(read_png(dir / (program + ".png")).to(DType::f32)).item<double>() > 0);
  }
}

DEVICE_TEST("the CTC reader's loss falls") {
  const TempDir dir;
  write_tiny_mnist(dir.path(), 100);
  const auto loss_after = [&](const char* epochs) {
    return run_in(dir.path(), {"ctc_digits", "--data=.", epochs, "--batch-size=4"}).last_loss();
  };
  CHECK(loss_after("--epochs=4") < loss_after("--epochs=1") / 2);
}

DEVICE_TEST("the gradient walkthrough finds its slip and its NaN") {
  const Outcome outcome = run_in(".", {"gradient_check"});
  CHECK_MESSAGE(outcome.exit_code == 0, outcome.err);
  CHECK(outcome.out.find("gradcheck failed") != std::string::npos);
  CHECK(outcome.out.find("in the backward pass of square") != std::string::npos);
}

}  // namespace
}  // namespace reel::testing
