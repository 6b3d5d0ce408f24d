#pragma once

#include <reel/nn/activations.h>
#include <reel/nn/batch_norm.h>
#include <reel/nn/checkpoint.h>
#include <reel/nn/clone.h>
#include <reel/nn/conv.h>
#include <reel/nn/dropout.h>
#include <reel/nn/fields.h>
#include <reel/nn/flatten.h>
#include <reel/nn/identity.h>
#include <reel/nn/linear.h>
#include <reel/nn/loss.h>
#include <reel/nn/model.h>
#include <reel/nn/pooling.h>
#include <reel/nn/sequential.h>
#include <reel/nn/softmax.h>
#include <reel/nn/state.h>
