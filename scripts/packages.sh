# shellcheck shell=bash
# Finds out which system packages are missing, and installs them. Part of ./run.
#
# A package is looked for by what it provides, so a copy that came from somewhere other than apt counts too.

missing_packages=()

say() { echo "run: $*" >&2; }

has_program() { command -v "$1" >/dev/null; }

# Whether the compiler finds any of these headers.
has_header() {
  local header condition=0
  for header in "$@"; do
    condition+=" || __has_include(<$header>)"
  done
  printf '#if !(%s)\n#error\n#endif\n' "$condition" | "${CXX:-c++}" -E -x c++ - &>/dev/null
}

# want PACKAGE COMMAND...: notes PACKAGE as missing unless COMMAND succeeds.
want() {
  "${@:2}" &>/dev/null || missing_packages+=("$1")
}

apt_install() {
  has_program apt-get || return 1
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 -o Acquire::Retries=1)
  if ((EUID != 0)); then
    has_program sudo && { sudo -n true 2>/dev/null || sudo -v; } || return 1
    apt=(sudo "${apt[@]}")
  fi
  # One unreachable source fails the update, though the packages may well come from another.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends "$@"
}

# Installs the packages noted by `want`. A failure is not fatal: some are optional, and CMake may find others where
# the compiler alone does not look.
install_missing_packages() {
  ((${#missing_packages[@]})) || return 0
  say "installing ${missing_packages[*]}"
  if apt_install "${missing_packages[@]}" >&2; then
    missing_packages=()
  else
    say "could not install them (that takes apt, a network, and root or sudo); trying to go on without"
  fi
}

# Stops with a message, and the packages whose absence may be the cause.
die() {
  say "$*"
  if ((${#missing_packages[@]})); then
    say "install these Debian or Ubuntu packages, or your system's equivalents: ${missing_packages[*]}"
  fi
  exit 1
}
