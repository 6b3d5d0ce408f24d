// Models that must not compile. CMakeLists.txt picks one case at a time and checks the compiler's message.
#include <reel/nn/linear.h>
#include <reel/nn/model.h>
#include <reel/nn/sequential.h>

#include <map>

using namespace reel;

#if defined(BARE_TENSOR)
struct Net {
  nn::Linear fc;
  std::vector<Tensor> scales;
};
#elif defined(RAW_POINTER)
struct Net {
  nn::Linear* fc;
};
#elif defined(SMART_POINTER)
struct Net {
  std::shared_ptr<nn::Linear> fc;
};
#elif defined(REFERENCE)
struct Net {
  nn::Linear own;
  nn::Linear& shared;
};
#elif defined(REFERENCE_WITH_DEFAULT)
struct Net {
  nn::Linear own{2, 2};
  const nn::Linear& shared = own;
};
#elif defined(C_ARRAY)
struct Net {
  nn::Linear fc[2];
};
#elif defined(BASE_CLASS)
struct Base {
  nn::Linear first;
};
struct Net : Base {
  nn::Linear second;
};
#elif defined(INHERITED_FIELDS)
struct Net : nn::Linear {
  nn::Parameter scale;
};
#elif defined(UNKNOWN_CLASS)
struct Net {
  Net() : fc(2, 2) {}
  nn::Linear fc;
};
#elif defined(MAP_OF_LAYERS)
struct Net {
  std::map<std::string, nn::Linear> heads;
};
#elif defined(CONST_LAYER)
struct Net {
  const nn::Linear fc;
};
#elif defined(TOO_MANY_MEMBERS)
#define EIGHT(x) x##1, x##2, x##3, x##4, x##5, x##6, x##7, x##8
struct Net {
  int EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d), EIGHT(e), EIGHT(f), EIGHT(g), EIGHT(h), last;
};
#elif defined(CAPTURING_LAMBDA)
using Net = nn::Sequential;
Net make(const nn::Parameter& weight) {
  return Net{[weight](const Tensor& x) { return x.add_(weight); }};
}
#elif defined(LAYER_OF_TWO_ARGUMENTS)
using Net = nn::Sequential;
Tensor join(const Tensor& a, const Tensor& b);
Net make() { return Net{join}; }
#elif defined(COPIED_MODEL)
struct Net {
  nn::Linear fc;
};
Net copy(const Net& net) { return net; }
#else
using Net = nn::Linear;  // With no case picked, the file compiles.
#endif

namespace {
[[maybe_unused]] void use(Net& net) { nn::train(net); }
}  // namespace
