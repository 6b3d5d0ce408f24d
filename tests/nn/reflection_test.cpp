#include <map>
#include <mutex>

#include "helpers.h"

using namespace reel;
using namespace reel::testing;

namespace {

struct Block {
  nn::Conv2d conv;  // No default constructor, and no default here.
  nn::BatchNorm2d bn{2, {.track_running_stats = false}};
  std::optional<nn::Sequential> downsample{};
};

Block make_block() { return {.conv{2, 2, 1, {.bias = false}}}; }

class Gate {
 public:
  explicit Gate(std::int64_t width)
      : fc_{width, 1, {.bias = false}}, label_("width " + std::to_string(width)), cache_(ones({width})) {}

  [[nodiscard]] const std::string& label() const { return label_; }
  [[nodiscard]] const Tensor& cache() const { return cache_; }
  Tensor operator()(const Tensor& x) const { return x * sigmoid(fc_(x)); }

  void fields(nn::Fields& field) {
    field("fc", fc_);
    field("label", label_);
    field.ignore(cache_);
  }

 private:
  nn::Linear fc_;
  std::string label_;
  Tensor cache_;
};

struct Tree {
  nn::Parameter value{ones({1})};
  std::vector<Tree> children{};
};

template <class Layer>
struct Residual {
  Layer body;

  Tensor operator()(const Tensor& x) { return x + body(x); }
};

}  // namespace

TEST_CASE("keys are member paths, through structs and containers") {
  struct Net {
    nn::Parameter scale{ones({1})};
    std::vector<Block> layer1;
    std::array<nn::Linear, 2> heads{{{2, 1}, {2, 1, {.bias = false}}}};
    std::optional<nn::Linear> absent;
    std::vector<std::vector<nn::Buffer>> grid{{}, {nn::Buffer{}, nn::Buffer{ones({1})}}};
  } net;
  net.layer1.push_back(make_block());
  net.layer1.push_back(make_block());
  net.layer1[1].downsample = nn::Sequential{nn::ReLU{}, nn::Conv2d{2, 2, 1}};

  const std::string expected =
      "scale layer1.0.conv.weight layer1.0.bn.weight layer1.0.bn.bias layer1.1.conv.weight layer1.1.bn.weight "
      "layer1.1.bn.bias layer1.1.downsample.1.weight layer1.1.downsample.1.bias heads.0.weight heads.0.bias "
      "heads.1.weight grid.1.1";
  CHECK(keys(net) == expected);
  CHECK(keys(nn::clone(net)) == expected);
  CHECK(keys(net.heads) == "0.weight 0.bias 1.weight");
}

TEST_CASE("settings have no keys, and are cloned") {
  enum class Style : std::uint8_t { plain, fancy };
  struct Net {
    const int depth = 3;
    double rate = 0.5;
    Style style = Style::plain;
    std::string name;
    Size2 kernel = 3;
    Shape shape;
    nn::Conv2dOptions conv;
    AvgPoolOptions pool;
    std::vector<bool> flags;
    std::map<std::string, std::array<int, 2>> table;
    std::optional<DType> dtype;
    nn::Parameter weight{ones({1})};
  } net;
  net.style = Style::fancy;
  net.name = "a name too long to be stored in the string itself";
  net.conv.groups = 7;
  net.flags = {true, false};
  net.table["a"] = {1, 2};

  CHECK(keys(net) == "weight");
  const Net copy = nn::clone(net);
  CHECK(copy.style == Style::fancy);
  CHECK(copy.name == net.name);
  CHECK(copy.conv.groups == 7);
  CHECK(copy.flags == net.flags);
  CHECK(copy.table == net.table);
}

TEST_CASE("templates, recursive structs, empty structs and unusual names are reflected") {
  struct Nothing {};
  struct Net {
    Residual<Residual<nn::Linear>> outer{{{1, 1, {.bias = false}}}};
    Nothing nothing;
    Tree tree{.children{Tree{.children{Tree{}}}}};
    nn::Parameter größe{ones({1})};  // NOLINT(readability-identifier-naming)
  };
  CHECK(keys(Nothing{}).empty());
  CHECK(keys(nn::clone(Net{})) ==
        "outer.body.body.weight tree.value tree.children.0.value tree.children.0.children.0.value größe");
}

TEST_CASE("a struct may have 64 members") {
#define EIGHT(x) x##1, x##2, x##3, x##4, x##5, x##6, x##7, x##8
  struct Net {
    nn::Parameter EIGHT(a), EIGHT(b), EIGHT(c), EIGHT(d), EIGHT(e), EIGHT(f), EIGHT(g), EIGHT(h);
  } net;
#undef EIGHT
  net.a1 = net.d5 = net.h8 = nn::Parameter{ones({1})};
  CHECK(keys(net) == "a1 d5 h8");
}

TEST_CASE("a class with constructors lists its members") {
  Gate gate{3};
  const std::uint64_t weight = nn::parameters(gate)[0].id();
  const Gate copy = nn::clone(gate);

  for (const Gate* each : {&std::as_const(gate), &copy}) {
    CHECK(keys(*each) == "fc.weight");
    CHECK(each->label() == "width 3");
    CHECK_SAME(each->cache(), ones({3}));
  }
  CHECK(nn::parameters(gate)[0].id() == weight);
  CHECK(nn::parameters(copy)[0].id() != weight);
  CHECK_SAME(copy(ones({3})), gate(ones({3})));
}

TEST_CASE("a derived class extends its base's list") {
  struct Scaled : nn::Linear {
    Scaled() : Linear{1, 1} {}
    void fields(nn::Fields& field) {
      Linear::fields(field);
      field("scale", scale);
    }
    nn::Parameter scale{ones({1})};
  };
  struct Stem : nn::Sequential {
    Stem() : Sequential{relu, Scaled{}} {}
  };
  CHECK(keys(nn::clone(Stem{})) == "1.weight 1.bias 1.scale");
}

TEST_CASE("a wrong list of members is an error") {
  struct Forgetful {
    void fields(nn::Fields& field) { field("first", first); }
    nn::Linear first{1, 1}, second{1, 1};
  };
  CHECK_ERROR(nn::parameters(Forgetful{}), "bytes of members after 'first'");

  struct Modeless {
    void fields(nn::Fields& field) { field("fc", fc); }
    nn::Mode mode;
    nn::Linear fc{1, 1};
  };
  CHECK_ERROR(nn::parameters(Modeless{}), "Modeless leaves out 8 bytes of members at its start");

  struct Repetitive {
    void fields(nn::Fields& field) {
      field("fc", first);
      field("fc", second);
    }
    nn::Linear first{1, 1}, second{1, 1};
  };
  CHECK_ERROR(nn::parameters(Repetitive{}), "two members of the model have the path 'fc.weight'");

  struct Indirect {
    void fields(nn::Fields& field) { field("fc", *fc); }  // NOLINT(readability-make-member-function-const)
    std::unique_ptr<nn::Linear> fc = std::make_unique<nn::Linear>(1, 1);
  };
  CHECK_ERROR(nn::parameters(Indirect{}), "lists 'fc', which is not one of its own members");
}

TEST_CASE("a member that cannot be copied stops a clone and leaves the model whole") {
  struct Locked {
    void fields(nn::Fields& field) {
      field("fc", fc);
      field.ignore(lock);
    }
    nn::Linear fc{1, 1};
    std::unique_ptr<std::mutex> lock = std::make_unique<std::mutex>();
  } model;
  CHECK_ERROR(nn::clone(model), "has a member that cannot be copied");
  CHECK(keys(model) == "fc.weight fc.bias");
  CHECK(model.lock != nullptr);
}

DEVICE_TEST("Sequential holds layers, models, functions and lambdas") {
  nn::Sequential net{nn::Linear{2, 3}, relu, Gate{3}, [](const Tensor& x) { return x * 2; }};
  net.push_back(nn::Sequential{nn::Identity{}, Residual<nn::Linear>{{3, 3, {.bias = false}}}});
  CHECK(net.size() == 5);
  CHECK(keys(net) == "0.weight 0.bias 2.fc.weight 4.1.body.weight");

  const Tensor x = randn({4, 2});
  const Tensor expected = net.at<nn::Sequential>(4)(net.at<Gate>(2)(relu(net.at<nn::Linear>(0)(x))) * 2);
  CHECK_CLOSE(net(x), expected);
  CHECK_CLOSE(nn::clone(net)(x), expected);
  CHECK_ERROR(net.at<nn::Conv2d>(0), "layer 0 is not a reel::nn::Conv2d");
  CHECK_ERROR(net.at<nn::Linear>(5), "no layer 5");

  const nn::Sequential none;
  CHECK(none.empty());
  CHECK(none(x).id() == x.id());
}
