#include "common/downloader.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <reel/core/error.h>

#include <filesystem>

namespace reel::examples {

void download(const std::string& set, const std::string& dir) {
  const auto build_dir = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  // Never closed: the exceptions that it throws may refer to its code.
  void* module = dlopen((build_dir / "lib/libreel_downloader.so").c_str(), RTLD_NOW);
  void* entry = module != nullptr ? dlsym(module, "reel_download") : nullptr;
  if (entry == nullptr) {
    throw Error(fmt::format("--download needs a build with libcurl 7.85, libarchive and OpenSSL: {}", dlerror()));
  }
  reinterpret_cast<decltype(&reel_download)>(entry)(set, dir);
}

}  // namespace reel::examples
