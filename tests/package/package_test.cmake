# Installs Reel, moves the installation, builds the front-page program against it, and has that learn a tiny data set.

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${WORK_DIR}"
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} ended with ${status}:\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

file(REMOVE_RECURSE "${WORK_DIR}")
file(MAKE_DIRECTORY "${WORK_DIR}")
set(prefix "${WORK_DIR}/moved")
run("${CMAKE_COMMAND}" --install "${REEL_BUILD_DIR}" --prefix "${WORK_DIR}/installed")
file(RENAME "${WORK_DIR}/installed" "${prefix}")

file(GLOB_RECURSE headers "${prefix}/include/*")
foreach(header IN LISTS headers)
  file(STRINGS "${header}" private_includes REGEX "#include <(cuda|cudnn|cublas|nvrtc|fmt/|nlohmann/|reel/internal/)")
  if(private_includes)
    message(FATAL_ERROR "The public header ${header} has ${private_includes}")
  endif()
endforeach()

run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}/consumer" -B consumer -G "${GENERATOR}"
  "-DCMAKE_PREFIX_PATH=${prefix}" "-DCMAKE_CXX_COMPILER=${CXX}" "-DCMAKE_CXX_FLAGS=${CXXFLAGS}")
run("${CMAKE_COMMAND}" --build consumer)
run("${WRITE_TINY_MNIST}")
run("${WORK_DIR}/consumer/front_page")
if(NOT output MATCHES "accuracy (1\\.0|0\\.9)" OR NOT EXISTS "${WORK_DIR}/mnist.safetensors")
  message(FATAL_ERROR "front_page should reach 90% and save its model. It printed:\n${output}")
endif()
file(REMOVE_RECURSE "${WORK_DIR}")
