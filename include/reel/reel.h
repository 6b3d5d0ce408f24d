#pragma once

#include <reel/autograd.h>
#include <reel/core.h>
#include <reel/data.h>
#include <reel/nn.h>
#include <reel/optim.h>
