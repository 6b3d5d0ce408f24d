# shellcheck shell=bash
# Checks the code's format and runs the linters. Part of ./run.

: "${root:?}" "${build_dir:?}"
python_linters=(ruff==0.17.8 mypy==2.5.0)
lint_venv="$root/.deps/lint"
lint_files=()
failed_linters=()

want_lint_packages() {
  want git has_program git
  want clang-format-19 has_program clang-format-19
  want clang-tidy-19 has_program clang-tidy-19
  want libomp-19-dev test -e /usr/lib/llvm-19/lib/clang/19/include/omp.h
  want shellcheck has_program shellcheck
  want python3-venv python3 -c 'import ensurepip'
}

install_python_linters() {
  [[ $(cat "$lint_venv/installed" 2>/dev/null) != "${python_linters[*]}" ]] || return 0
  say "installing ${python_linters[*]} in $lint_venv"
  if ! { python3 -m venv --clear "$lint_venv" && "$lint_venv/bin/pip" install --quiet "${python_linters[@]}"; }; then
    die "could not install ${python_linters[*]}"
  fi
  echo "${python_linters[*]}" >"$lint_venv/installed"
}

# check NAME PATTERN EXCEPT COMMAND...: runs COMMAND on the files that match one regular expression and not the other.
check() {
  local name=$1 pattern=$2 except=$3 file files=()
  for file in "${lint_files[@]}"; do
    [[ -f $file && $file =~ $pattern && ! $file =~ $except ]] && files+=("$file")
  done
  ((${#files[@]})) || return 0
  say "$name: ${#files[@]} files"
  "${@:4}" "${files[@]}" || failed_linters+=("$name")
}

tidy() {
  # Without carets, Clang does not count the warnings that it hides in system headers.
  printf '%s\0' "$@" |
    xargs -0 -n 1 -P "$(nproc)" clang-tidy-19 -p "$build_dir" --quiet --extra-arg=-fno-caret-diagnostics
}

# lint [FILE...]
lint() {
  local file
  for file in "$@"; do
    [[ -f $file ]] || die "there is no file '$file'"
    lint_files+=("$(realpath --relative-to="$root" "$file")")
  done
  want_lint_packages
  build all # clang-tidy needs the compile commands and any generated headers.
  install_python_linters
  cd "$root" || exit
  if (($# == 0)); then
    mapfile -d '' lint_files < <(git ls-files -z --cached --others --exclude-standard)
    ((${#lint_files[@]})) || die "git lists no files to check"
  fi

  local cannot_tidy='^bench/peers/' # These need LibTorch.
  if ! grep -q '/cuda/.*\.cpp"' "$build_dir/compile_commands.json"; then
    say "this build has no CUDA, so clang-tidy leaves out the CUDA back end"
    cannot_tidy+='|/cuda/'
  fi

  check clang-format '\.(h|cpp|cuh)$' '^$' clang-format-19 --dry-run --Werror
  check shellcheck '(\.sh|(^|/)run)$' '^$' shellcheck --external-sources
  check ruff '\.py$' '^$' "$lint_venv/bin/ruff" check --quiet
  check mypy '\.py$' '^tests/' "$lint_venv/bin/mypy"
  check clang-tidy '\.cpp$' "$cannot_tidy" tidy
  ((${#failed_linters[@]} == 0)) || die "failed: ${failed_linters[*]}"
}
