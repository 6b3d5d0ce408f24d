#pragma once

#include <string>
#include <vector>

#include "files.h"

namespace reel::examples {

/// The `members` of a .tar.gz, named without their folders. It is an error if one is not there.
std::vector<File> unpack(const File& packed, const std::vector<std::string>& members);

}  // namespace reel::examples
