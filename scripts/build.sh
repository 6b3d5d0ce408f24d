# shellcheck shell=bash
# Configures and builds with CMake. Part of ./run.

: "${root:?}"
preset=${REEL_PRESET:-default}
build_dir="$root/build-$preset"
[[ $preset != default ]] || build_dir="$root/build"

# CMake gets cudnn-frontend with pip, once, if there is a CUDA toolkit.
needs_pip() {
  [[ $preset == default && -z $(find "$root/.deps" -name cudnn_frontend.h -print -quit 2>/dev/null) ]] &&
    { has_program nvcc || [[ -d ${CUDAToolkit_ROOT:-/usr/local/cuda} ]]; }
}

want_build_packages() {
  want g++ has_program "${CXX:-c++}"
  want cmake has_program cmake
  want ninja-build has_program ninja
  want libfmt-dev has_header fmt/core.h
  want nlohmann-json3-dev has_header nlohmann/json.hpp
  want libopenblas-openmp-dev has_header openblas_config.h openblas/openblas_config.h
  want zlib1g-dev has_header zlib.h
  want libpng-dev has_header png.h
  want libcli11-dev has_header CLI/CLI.hpp
  want doctest-dev has_header doctest/doctest.h
  # For the examples' --download.
  want libcurl4-openssl-dev has_header curl/curl.h
  want libssl-dev has_header openssl/evp.h
  want libarchive-dev has_header archive.h
  want ca-certificates test -d /etc/ssl/certs
  if needs_pip; then
    want python3-pip python3 -m pip --version
  fi
}

# Runs every time, so that a new toolkit or CUDNN_ROOT is noticed. Only the first time shows its progress.
configure() {
  local arguments
  read -ra arguments <<<"${REEL_CMAKE_ARGS:-}"
  arguments=(-S "$root" --preset "$preset" -DREEL_INSTALL_CUDNN=ON "${arguments[@]}")
  if [[ -f $build_dir/CMakeCache.txt ]]; then
    cmake "${arguments[@]}" >/dev/null
  elif has_program ninja; then
    cmake "${arguments[@]}" -G Ninja >&2
  else
    cmake "${arguments[@]}" >&2
  fi
}

# build TARGET...
build() {
  want_build_packages
  install_missing_packages
  configure || die "CMake could not configure the build"
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@" >&2 ||
    die "the build failed"
}
