#pragma once

#include <reel/autograd/checkpointing.h>
#include <reel/autograd/custom_function.h>
#include <reel/autograd/gradcheck.h>
#include <reel/autograd/gradients.h>
#include <reel/autograd/hooks.h>
#include <reel/autograd/loss_scale.h>
#include <reel/autograd/parameter.h>
#include <reel/autograd/tape.h>
