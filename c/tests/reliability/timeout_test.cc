// A timeout ends a run between any two ops, and loses none of the work that later runs reuse.
#include "c/tests/functions.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

class Timeout : public ::testing::Test {
 protected:
  static constexpr int64_t kSize = 256;

  // Seven billion operations, which no core does in the few milliseconds of the timeout.
  TF_Output ManyProducts(TF_Output matrix) {
    TF_Output product = matrix;
    for (int i = 0; i < 200; ++i) product = graph_.Op("MatMul", {product, matrix});
    return product;
  }

  // Its powers are all the same.
  const Tensor mean_ = Floats({kSize, kSize}, std::vector<float>(kSize* kSize, 1.0F / kSize));
  const Buffer brief_{Proto("RunOptions", "timeout_in_ms: 1")};
  GraphWithFunctions graph_;
  Session session_{graph_, "intra_op_parallelism_threads: 1"};
};

TEST_F(Timeout, SkipsTheRestOfAStraightLine) {
  const TF_Output x = graph_.ShapedPlaceholder({kSize, kSize});
  const TF_Output variable = graph_.FloatVariable("result");
  TF_Operation* store = graph_.Assign(variable, ManyProducts(x));
  session_.Run({}, {}, {graph_.Assign(variable, graph_.Float(5))});
  session_.Run({{x, mean_}}, {}, {store}, brief_);
  EXPECT_CODE(session_.status, TF_DEADLINE_EXCEEDED);
  EXPECT_THAT(RunFloats(session_, {}, {graph_.ReadFloat(variable)}), ElementsAre(5));
  session_.Run({{x, mean_}}, {}, {store});
  EXPECT_THAT(RunFloats(session_, {}, {graph_.ReadFloat(variable)}), Each(1.0F / kSize));
}

TEST_F(Timeout, IsReportedWhenItPassesDuringTheLastOp) {
  const TF_Output x = graph_.Placeholder(TF_FLOAT);
  constexpr int64_t kLarge = 1536;
  session_.Run({{x, Floats({kLarge, kLarge}, std::vector<float>(kLarge * kLarge))}},
               {graph_.Op("MatMul", {x, x})}, {}, brief_);
  EXPECT_CODE(session_.status, TF_DEADLINE_EXCEEDED);
}

TEST_F(Timeout, WorkOnConstantsGoesOnWhereItStopped) {
  const TF_Output power = ManyProducts(graph_.Const(mean_));
  std::vector<Tensor> results = session_.Run({}, {power}, {}, brief_);
  EXPECT_CODE(session_.status, TF_DEADLINE_EXCEEDED);
  for (int tries = 0; tries < 2000 && TF_GetCode(session_.status) == TF_DEADLINE_EXCEEDED; ++tries)
    results = session_.Run({}, {power}, {}, brief_);
  ASSERT_OK(session_.status);
  EXPECT_THAT(FloatsOf(results[0]), Each(1.0F / kSize));
}

}  // namespace
}  // namespace runnel::client
