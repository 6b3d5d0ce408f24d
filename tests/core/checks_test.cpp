// Every other test relies on these checks to fail when they should.
#include <cmath>
#include <stdexcept>

#include "support/testing.h"

using namespace reel;
using testing::mismatch;
using testing::missing_error;

TEST_CASE("a comparison names the worst element") {
  CHECK(mismatch(tensor({{1.f, 2.5f}, {9.f, 4.f}}), tensor({{1.f, 2.f}, {3.f, 4.f}}), 0.1) ==
        "2 of [2, 2] differ; at [1, 0] got 9, expected 3 +- 0.4");
  CHECK(mismatch(ones({2}), ones({1, 2})) == "shape [2], expected [1, 2]");
  CHECK(mismatch(tensor({1.000001f, NAN, INFINITY}), tensor({1.f, NAN, INFINITY})).empty());
  CHECK_FALSE(mismatch(tensor(1.0001f), tensor(1.f)).empty());
  CHECK_FALSE(mismatch(tensor(NAN), tensor(1.f)).empty());
  CHECK_FALSE(mismatch(tensor(1.f), tensor(INFINITY)).empty());
  CHECK_FALSE(mismatch(tensor(1000001), tensor(1000000)).empty());
}

TEST_CASE("an expected error must be thrown, be Reel's, and have the right message") {
  CHECK(missing_error([] { throw Error("op: bad"); }, "bad").empty());
  CHECK_FALSE(missing_error([] {}, "bad").empty());
  CHECK_FALSE(missing_error([] { throw Error("op: other"); }, "bad").empty());
  CHECK_FALSE(missing_error([] { throw std::runtime_error("bad"); }, "bad").empty());
}
