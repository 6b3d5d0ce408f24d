# Unpacks Python wheels that carry C++ headers or libraries into .deps/, which all build folders share.

function(reel_wheel_dir result name version)
  set(${result} "${PROJECT_SOURCE_DIR}/.deps/${name}-${version}" PARENT_SCOPE)
endfunction()

# `advice` is what to tell the user if the wheel cannot be had.
function(reel_install_wheel name version advice)
  reel_wheel_dir(folder ${name} ${version})
  message(NOTICE "Installing ${name} ${version} in ${folder}")
  # No Python code of the wheel is used, so the one for a fixed Python version serves whichever is installed.
  # An interrupted installation must not look like a finished one, hence the rename.
  file(REMOVE_RECURSE "${folder}" "${folder}.partial")
  execute_process(
    COMMAND python3 -m pip install --quiet --no-deps --no-compile --only-binary=:all: --python-version 3.12
      --platform manylinux_2_27_${CMAKE_SYSTEM_PROCESSOR} --platform manylinux_2_28_${CMAKE_SYSTEM_PROCESSOR}
      --target "${folder}.partial" ${name}==${version}
    RESULT_VARIABLE status
    ERROR_VARIABLE complaint)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR
      "Could not install ${name}==${version}, which takes python3, pip and a network. ${advice}\n${complaint}")
  endif()
  file(RENAME "${folder}.partial" "${folder}")
endfunction()
