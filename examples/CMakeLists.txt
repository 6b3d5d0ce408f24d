add_library(reel_examples_common STATIC
  common/command_line.cpp
  common/compute.cpp
  common/downloader.cpp
  common/options.cpp
  common/progress_bar.cpp
  common/resnet.cpp
  common/training.cpp)
reel_configure_target(reel_examples_common "")
target_include_directories(reel_examples_common PUBLIC .)
target_link_libraries(reel_examples_common
  PUBLIC reel::reel CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE ${CMAKE_DL_LIBS})
# CLI11 takes several times as long to build with optimization, and runs once.
set_source_files_properties(common/command_line.cpp common/options.cpp PROPERTIES COMPILE_OPTIONS -O0)

find_package(CURL 7.85 QUIET)
find_package(LibArchive QUIET)
find_package(OpenSSL QUIET COMPONENTS Crypto)
if(CURL_FOUND AND LibArchive_FOUND AND OpenSSL_FOUND)
  add_subdirectory(download)
  set_target_properties(reel_download PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_library(reel_downloader MODULE common/downloader_module.cpp)
  reel_configure_target(reel_downloader "$ORIGIN")
  target_include_directories(reel_downloader PRIVATE .)
  target_link_libraries(reel_downloader PRIVATE reel_download)
else()
  message(STATUS "Reel: building the examples without --download (it needs libcurl 7.85, libarchive and OpenSSL)")
endif()

foreach(example IN ITEMS mnist cifar10)
  reel_add_program(${example} SOURCES ${example}.cpp DEPS reel_examples_common)
  if(TARGET reel_downloader)
    add_dependencies(${example} reel_downloader)
  endif()
endforeach()

reel_add_program(front_page SOURCES front_page.cpp DEPS reel::reel)
