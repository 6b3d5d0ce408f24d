#include "download.h"

#include <cstdlib>

#include "fetch.h"

// The sizes and hashes are those that TensorFlow Datasets lists for these addresses.
namespace reel::examples {
namespace {

std::string mirror_or(const char* url) {
  const char* mirror = std::getenv("REEL_DATA_MIRROR");
  return mirror != nullptr && *mirror != '\0' ? mirror : url;
}

}  // namespace

void download_mnist(const std::string& dir) {
  fetch(mirror_or("https://storage.googleapis.com/cvdf-datasets/mnist"),
        {{"train-images-idx3-ubyte.gz", 9'912'422, "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"},
         {"train-labels-idx1-ubyte.gz", 28'881, "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"},
         {"t10k-images-idx3-ubyte.gz", 1'648'877, "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"},
         {"t10k-labels-idx1-ubyte.gz", 4'542, "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"}},
        dir);
}

void download_cifar10(const std::string& dir) {
  RemoteFile archive{"cifar-10-binary.tar.gz", 170'052'171,
                     "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"};
  for (const char* name :
       {"data_batch_1", "data_batch_2", "data_batch_3", "data_batch_4", "data_batch_5", "test_batch"}) {
    archive.members.push_back(std::string("cifar-10-batches-bin/") + name + ".bin");
  }
  fetch(mirror_or("https://www.cs.toronto.edu/~kriz"), {archive}, dir);
}

}  // namespace reel::examples
