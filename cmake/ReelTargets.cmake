# How Reel's libraries and programs are declared.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

# The language level, warnings and library search path of every compiled target. `own_libraries` says where Reel's
# libraries lie relative to the target, so that a build or an installation can be moved.
function(reel_configure_target target own_libraries)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra)
  # RUNPATH, unlike RPATH, yields to LD_LIBRARY_PATH, which is how another cuDNN is chosen.
  target_link_options(${target} PRIVATE LINKER:--enable-new-dtags LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "${own_libraries};${REEL_DEPENDENCY_DIRS}"
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
endfunction()

# reel_sources(VARIABLE PATTERN...)
# The files that match, so that adding one takes no edit here. Each build looks again.
function(reel_sources variable)
  file(GLOB found CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Makes this folder's include/ the target's public headers, and adds both to the installed package.
function(reel_publish target scope)
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
  install(DIRECTORY include/ TYPE INCLUDE)
  install(TARGETS ${target} EXPORT reel INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endfunction()

# What Reel's libraries share and users never see: <reel/internal/...> and fmt.
add_library(reel_internal INTERFACE)
add_library(reel::internal ALIAS reel_internal)
target_include_directories(reel_internal INTERFACE "${PROJECT_SOURCE_DIR}/core/internal")
target_link_libraries(reel_internal INTERFACE fmt::fmt)

# reel_add_library(NAME SOURCES ... [PUBLIC_DEPS ...] [PRIVATE_DEPS ...])
# The shared library reel_NAME, also called reel::NAME, with include/ public and src/ private.
function(reel_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC_DEPS;PRIVATE_DEPS")
  set(target reel_${name})
  add_library(${target} SHARED ${arg_SOURCES})
  add_library(reel::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  reel_configure_target(${target} "$ORIGIN")
  reel_publish(${target} PUBLIC)
  target_include_directories(${target} PRIVATE src)
  # Without this, no exported function could be inlined into its callers.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  # Every op reads thread-local state, which would otherwise cost a call into the dynamic loader each time.
  target_compile_options(${target} PRIVATE -ftls-model=initial-exec)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC_DEPS})
  foreach(dependency IN ITEMS reel::internal ${arg_PRIVATE_DEPS})
    # Kept out of the installed package, whose users then need no third-party package.
    target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:${dependency}>")
  endforeach()
endfunction()

# reel_add_program(NAME SOURCES ... [DEPS ...])
# The program bin/NAME.
function(reel_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEPS")
  add_executable(${name} ${arg_SOURCES})
  reel_configure_target(${name} "$ORIGIN/../lib")
  target_link_libraries(${name} PRIVATE ${arg_DEPS})
endfunction()
