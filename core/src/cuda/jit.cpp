#include "cuda/jit.h"

#include <fmt/format.h>
#include <nvrtc.h>
#include <omp.h>
#include <reel/internal/fail.h>

#include <atomic>
#include <future>
#include <unordered_map>
#include <vector>

#include "cuda/context.h"
#include "runtime/disk_cache.h"

namespace reel::cuda {
namespace {

thread_local std::int64_t most_early_blocks = 0;

void check(nvrtcResult result, const char* call) {
  if (result != NVRTC_SUCCESS) fail("{}: {}", call, nvrtcGetErrorString(result));
}

void destroy_program(nvrtcProgram program) { nvrtcDestroyProgram(&program); }

/// All that machine code depends on besides its source and options.
const std::string& toolchain() {
  static const std::string kToolchain = [] {
    int major = 0;
    int minor = 0;
    check(nvrtcVersion(&major, &minor), "nvrtcVersion");
    std::string headers;
    for (const EmbeddedHeader& header : embedded_headers()) headers += header.text;
    return fmt::format("nvrtc {}.{}, headers {}", major, minor, disk_cache::digest(headers));
  }();
  return kToolchain;
}

std::string run_nvrtc(const std::string& source, std::span<const char* const> options) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const auto& [name, text] : embedded_headers()) {
    names.push_back(name);
    texts.push_back(text);
  }
  nvrtcProgram created = nullptr;
  check(nvrtcCreateProgram(&created, source.c_str(), "kernel.cu", static_cast<int>(names.size()), texts.data(),
                           names.data()),
        "nvrtcCreateProgram");
  const Owned<nvrtcProgram, destroy_program> program(created);

  std::size_t size = 0;
  const nvrtcResult result = nvrtcCompileProgram(program.get(), static_cast<int>(options.size()), options.data());
  if (result != NVRTC_SUCCESS) {
    check(nvrtcGetProgramLogSize(program.get(), &size), "nvrtcGetProgramLogSize");
    std::string log(size, '\0');
    check(nvrtcGetProgramLog(program.get(), log.data()), "nvrtcGetProgramLog");
    fail("nvrtc: {}\n{}\nThe source was:\n{}", nvrtcGetErrorString(result), log.c_str(), source);
  }
  check(nvrtcGetCUBINSize(program.get(), &size), "nvrtcGetCUBINSize");
  std::string code(size, '\0');
  check(nvrtcGetCUBIN(program.get(), code.data()), "nvrtcGetCUBIN");
  return code;
}

struct Library {
  std::string code;
  cudaLibrary_t handle = nullptr;
};

/// By source, under the context's lock. Sizes are not part of the source, so there are few, and they stay loaded.
std::unordered_map<std::string, Library>& libraries() {
  static auto* const kLibraries = new std::unordered_map<std::string, Library>;
  return *kLibraries;
}

}  // namespace

std::string compile_source(const std::string& source, int architecture) {
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  const std::array options{target.c_str(), "--std=c++20", "--device-as-default-execution-space"};
  const std::string key = fmt::format("{}\n{}\n{}", toolchain(), fmt::join(options, " "), source);
  if (std::optional<std::string> code = disk_cache::read(key)) return *std::move(code);
  std::string code = run_nvrtc(source, options);
  disk_cache::write(key, code);
  return code;
}

void compile_together(const std::set<std::string>& sources) {
  const auto lock = Context::get().lock();
  std::vector<std::pair<const std::string*, Library*>> jobs;
  for (const std::string& source : sources) {
    if (Library& library = libraries()[source]; library.code.empty()) jobs.emplace_back(&source, &library);
  }
  std::atomic<std::size_t> next = 0;
  const auto work = [&, architecture = Context::get().architecture()] {
    for (std::size_t job = next++; job < jobs.size(); job = next++) {
      jobs[job].second->code = compile_source(*jobs[job].first, architecture);
    }
  };
  std::vector<std::future<void>> workers(std::min<std::size_t>(jobs.size(), omp_get_num_procs()));
  for (std::future<void>& worker : workers) worker = std::async(work);
  for (std::future<void>& worker : workers) worker.get();
}

cudaKernel_t load_kernel(const std::string& source, const std::string& entry) {
  const auto lock = Context::get().lock();
  Library& library = libraries()[source];
  if (library.handle == nullptr) {
    if (library.code.empty()) library.code = compile_source(source, Context::get().architecture());
    check(cudaLibraryLoadData(&library.handle, library.code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "cudaLibraryLoadData");
  }
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library.handle, entry.c_str()), "cudaLibraryGetKernel");
  return kernel;
}

EarlyLaunches::EarlyLaunches(std::int64_t most_blocks) { most_early_blocks = most_blocks; }
EarlyLaunches::~EarlyLaunches() { most_early_blocks = 0; }

void launch(cudaKernel_t kernel, dim3 grid, dim3 block, const void* parameters) {
  void* argument = const_cast<void*>(parameters);
  const Context& context = Context::get();
  cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization, .pad = {}, .val = {}};
  early.val.programmaticStreamSerializationAllowed = 1;
  const bool starts_early = std::int64_t{grid.x} * grid.y * grid.z <= most_early_blocks;
  const cudaLaunchConfig_t configuration{grid, block, 0, context.stream(), &early, starts_early ? 1U : 0U};
  check(cudaLaunchKernelExC(&configuration, kernel, &argument), "cudaLaunchKernel");
}

}  // namespace reel::cuda
