#pragma once

#include <reel/data/cifar10.h>
#include <reel/data/dataset.h>
#include <reel/data/image.h>
#include <reel/data/loader.h>
#include <reel/data/mnist.h>
