// Holds each instruction set's loops against plain ones, on sizes that leave every remainder.
#include "kernels/simd/image/loops.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace runnel::simd {
namespace {

using Floats = std::vector<float>;

constexpr int64_t kMaxCount = 70;

class ImageLoopsTest : public testing::TestWithParam<InstructionSet> {
 protected:
  Floats Random(int64_t count) {
    Floats values(count);
    for (float& value : values) value = static_cast<float>(bits_() % 256) / 256;
    return values;
  }

  const ImageLoops& loops_ = LoopsFor<ImageLoops>(GetParam());
  std::mt19937 bits_;
};

TEST_P(ImageLoopsTest, StretchRoundsLikePlainArithmetic) {
  const std::vector<Between> places = {{0, 0, 0.5},  {0, 1, 0.3F}, {2, 3, 0.7F}, {2, 3, 0.9F},
                                       {4, 5, 0.1F}, {6, 7, 0.2F}, {7, 7, 0.6F}};
  for (int64_t channels = 1; channels <= kMaxCount; ++channels) {
    const Floats row = Random(8 * channels);
    Floats out(places.size() * channels);
    loops_.stretch(row.data(), channels, places, out.data());
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      const Between place = places[i / channels];
      const float from = row[place.before * channels + i % channels];
      const float to = row[place.after * channels + i % channels];
      ASSERT_EQ(out[i], from + (to - from) * place.fraction) << channels;
    }
  }
}

TEST_P(ImageLoopsTest, SumRows) {
  const WeightedRow terms[] = {{3, 0.5}, {0, 2}, {4, -1}};
  const std::vector<int64_t> starts = {0, 1, 3, 3};
  for (int64_t count = 1; count <= 2 * kMaxCount; ++count) {
    const Floats in = Random(5 * count);
    Floats out = Random(3 * count);
    loops_.sum_rows(in.data(), count, terms, starts, out.data());
    for (int64_t i = 0; i < count; ++i) {
      ASSERT_EQ(out[i], in[3 * count + i] / 2);
      ASSERT_EQ(out[count + i], 2 * in[i] - in[4 * count + i]);
      ASSERT_EQ(out[2 * count + i], 0);
    }
  }
}

TEST_P(ImageLoopsTest, SumsTriplesAsAnyRows) {
  const WeightedRow terms[] = {{3, 0.5}, {0, 2}, {4, -1}, {1, 1}, {2, 4}, {4, 8}, {0, 1}};
  const std::vector<int64_t> starts = {0, 1, 1, 6, 7};
  const Floats in = Random(16);
  Floats expected = Random(13);
  Floats out = expected;
  loops_.sum_rows(in.data(), 3, terms, starts, expected.data());
  loops_.sum_triples(in.data(), terms, starts, out.data());
  EXPECT_EQ(out, expected);
}

TEST_P(ImageLoopsTest, MapsColorsAsDoublesDo) {
  using enum ColorMap;
  for (const ColorMap map : {kToHsv, kToRgb, kTurnHue, kScaleSaturation}) {
    for (int64_t pixels = 0; pixels <= kMaxCount; ++pixels) {
      const Floats in = Random(3 * pixels);
      Floats out(in.size());
      loops_.map_colors(map, 0.75, in.data(), pixels, out.data());
      for (size_t i = 0; i < in.size(); i += 3) {
        const Color<double> color = MappedColor<double>(map, {in[i], in[i + 1], in[i + 2]}, 0.75);
        ASSERT_NEAR(out[i], color.first, 1e-6);
        ASSERT_NEAR(out[i + 1], color.second, 1e-6);
        ASSERT_NEAR(out[i + 2], color.third, 1e-6);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(InstructionSets, ImageLoopsTest,
                         testing::ValuesIn(SupportedInstructionSets().begin(),
                                           SupportedInstructionSets().end()));

}  // namespace
}  // namespace runnel::simd
