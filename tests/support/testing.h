#pragma once

// Everything a test file needs: doctest, tests that run on each device, tensor comparisons and scratch files.
#include <doctest/doctest.h>
#include <reel/core.h>

#include <ostream>  // doctest prints the operands of a failed check through it.

#include "support/checks.h"
#include "support/devices.h"
#include "support/files.h"
