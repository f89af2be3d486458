// Holds weights that keep only their panels against weights that keep their values.
#include "kernels/common/product/weights.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

namespace runnel {
namespace {

constexpr int64_t kRows = 9 * int64_t{32};
constexpr int64_t kColumns = 70;

Tensor Counting() {
  Tensor values(DType::kFloat, {kRows, kColumns});
  std::iota(values.flat<float>().begin(), values.flat<float>().end(), 0.0F);
  return values;
}

const float* PanelsOf(const Weights& weights, int64_t groups = 1) {
  FloatProduct product = {.left = {.run_length = kRows}};
  weights.Supply(product, 0, groups);
  return product.packed_right;
}

bool AreEqual(const float* a, const float* b, int64_t count) { return std::equal(a, a + count, b); }

TEST(WeightsTest, MakeEveryFormFromTheirPanels) {
  for (const bool transposed : {false, true}) {
    const Weights::Options options = {
        .columns = kColumns, .transposed = transposed, .reused = true};
    const Tensor values = Counting();
    const Weights plain(Counting(), options);
    Weights packed(values, options);
    Tensor unpacked(DType::kFloat, values.shape());
    packed.set_receiver([&](const auto& offered) { offered->Unpack(unpacked); });
    ASSERT_NE(PanelsOf(packed), nullptr);
    EXPECT_TRUE(values.is_exclusive());
    EXPECT_TRUE(SameContents(unpacked, values));

    EXPECT_TRUE(AreEqual(packed.Rows(), plain.Rows(), kRows * kColumns));
    EXPECT_TRUE(
        AreEqual(PanelsOf(packed, 2), PanelsOf(plain, 2), 2 * PackedSize(kRows, kColumns / 2)));
    if (transposed) continue;
    const simd::WinogradTransforms& transforms = simd::Loops<simd::WinogradLoops>().two_by_two;
    EXPECT_TRUE(AreEqual(packed.WinogradPoints(transforms), plain.WinogradPoints(transforms), 16));
  }
}

TEST(WeightsTest, OfferNoPanelsThatScalesHaveChanged) {
  const Tensor values = Counting();
  Weights weights(
      values,
      {.columns = kColumns, .scales = Tensor::Zeros(DType::kFloat, {kColumns}), .reused = true});
  weights.set_receiver([](const auto& /*offered*/) { ADD_FAILURE(); });
  ASSERT_NE(PanelsOf(weights), nullptr);
  EXPECT_FALSE(values.is_exclusive());
}

}  // namespace
}  // namespace runnel
