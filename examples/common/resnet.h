#pragma once

#include <reel/nn.h>

#include <cstdint>

namespace reel::examples {

/// A residual network (He, Zhang, Ren and Sun, 2015), with the checkpoint keys of torchvision's.
struct ResNet {
  nn::Conv2d conv1;
  nn::BatchNorm2d bn1;
  nn::Sequential maxpool;  ///< Empty for small images.
  nn::Sequential layer1, layer2, layer3, layer4;
  nn::Linear fc;

  Tensor operator()(const Tensor& images) const;
};

/// ResNet-18 for 32 x 32 images: it starts with a 3 x 3 convolution, and without pooling.
ResNet cifar_resnet18(std::int64_t classes = 10);

/// ResNet-50 for ImageNet.
ResNet resnet50(std::int64_t classes = 1000);

}  // namespace reel::examples
