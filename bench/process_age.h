#pragma once

namespace reel::bench {

/// The seconds since this process started, which include the loading of its libraries.
double process_age();

}  // namespace reel::bench
