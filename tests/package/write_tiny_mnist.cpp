#include "examples/tiny_sets.h"

int main() { reel::testing::write_tiny_mnist("datasets/mnist", 640); }
