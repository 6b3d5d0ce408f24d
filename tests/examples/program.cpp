#include "program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "data/bytes.h"
#include "support/testing.h"

namespace reel::testing {

std::string Outcome::last_line() const { return out.substr(out.rfind('\n', out.size() - 2) + 1); }

nlohmann::json Outcome::json() const {
  REQUIRE_MESSAGE(exit_code == 0, err);
  return nlohmann::json::parse(last_line());
}

double Outcome::last_loss() const {
  REQUIRE_MESSAGE(exit_code == 0, err);
  return std::stod(out.substr(out.rfind("loss ") + 5));
}

Outcome run_in(const std::string& dir, std::vector<std::string> command) {
  command[0] = std::filesystem::read_symlink("/proc/self/exe").replace_filename(command[0]);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  setenv("REEL_DEVICE", std::string(to_string(default_device())).c_str(), 1);

  const TempDir output;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (output / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (output / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addchdir_np(&actions, dir.c_str());
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE_MESSAGE(error == 0, "could not start ", command[0]);

  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .out = read_bytes(output / "out"),
          .err = read_bytes(output / "err")};
}

void check_refused(const Outcome& outcome, const std::string& reason) {
  CAPTURE(outcome.err);
  CAPTURE(reason);
  CHECK(outcome.exit_code == 1);
  CHECK(outcome.err.find(reason) != std::string::npos);
  CHECK(outcome.err.find('\n') == outcome.err.size() - 1);
}

}  // namespace reel::testing
