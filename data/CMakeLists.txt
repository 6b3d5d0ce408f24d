reel_add_library(data
  SOURCES
    src/augmentation.cpp
    src/cifar10.cpp
    src/cifar10_file.cpp
    src/dataset.cpp
    src/epoch.cpp
    src/folder.cpp
    src/idx_file.cpp
    src/labels.cpp
    src/loader.cpp
    src/mnist.cpp
    src/normalizer.cpp
  PUBLIC_DEPS reel::core
  PRIVATE_DEPS ZLIB::ZLIB)
