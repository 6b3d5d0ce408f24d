#include <reel/core/error.h>

#include "common/downloader.h"
#include "download.h"

void reel_download(const std::string& set, const std::string& dir) {
  if (set == "mnist") {
    reel::examples::download_mnist(dir);
  } else if (set == "cifar10") {
    reel::examples::download_cifar10(dir);
  } else {
    throw reel::Error("download: there is no data set called " + set);
  }
}
