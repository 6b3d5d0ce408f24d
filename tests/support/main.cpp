#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <reel/core/device.h>

int main(int argc, char** argv) {
  // Tests that want the GPU ask for it, so a plain TEST_CASE means the same on every machine.
  reel::set_default_device(reel::Device::cpu);
  return doctest::Context(argc, argv).run();
}
