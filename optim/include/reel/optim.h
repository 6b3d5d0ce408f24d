#pragma once

#include <reel/optim/adamw.h>
#include <reel/optim/schedule.h>
#include <reel/optim/sgd.h>
