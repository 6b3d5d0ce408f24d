add_library(reel_test_bytes STATIC bytes.cpp)
reel_configure_target(reel_test_bytes "")
target_link_libraries(reel_test_bytes PRIVATE ZLIB::ZLIB)

reel_add_test(data
  SOURCES augmentation_test.cpp cifar10_test.cpp dataset_test.cpp loader_test.cpp mnist_test.cpp
  DEPS reel::data reel::autograd reel_test_bytes)

if(TARGET reel_download)
  find_package(LibArchive REQUIRED)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  reel_add_test(download
    SOURCES download_test.cpp http_server.cpp
    DEPS reel_download reel_test_bytes LibArchive::LibArchive OpenSSL::Crypto Threads::Threads)
endif()
