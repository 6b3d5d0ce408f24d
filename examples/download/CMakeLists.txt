# Apart from the libraries, so that Reel itself depends on none of these.
find_package(CURL 7.85 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_library(reel_download STATIC download.cpp fetch.cpp files.cpp http.cpp unpack.cpp)
reel_configure_target(reel_download "")
target_include_directories(reel_download PUBLIC .)
target_link_libraries(reel_download
  PUBLIC reel::core
  PRIVATE reel::internal CURL::libcurl LibArchive::LibArchive OpenSSL::Crypto)
