// Data movement on a GPU against the CPU, and indices out of range.
#include <algorithm>
#include <numeric>

#include "kernels/gpu/comparison.h"
#include "kernels/gpu/divisor.h"

namespace runnel::gpu {
namespace {

using enum DType;
using MovementTest = ComparisonTest;

constexpr DType kEverySize[] = {kBool, kHalf, kFloat, kInt64};

TEST(DivisorTest, IsExactUpToTheLargestIndex) {
  std::mt19937_64 engine(1);
  const auto any = [&] { return static_cast<int64_t>(engine() >> (1 + engine() % 63)); };
  for (int trial = 0; trial < 20000; ++trial) {
    const int64_t value = trial < 63 ? int64_t{1} << trial : std::max<int64_t>(any(), 1);
    const int64_t multiple = any() / value * value;
    for (const int64_t n : {any(), multiple, std::max<int64_t>(multiple - 1, 0), INT64_MAX}) {
      ASSERT_EQ(Divisor(value).Quotient(n), n / value) << n << " / " << value;
    }
  }
}

TEST_F(MovementTest, TransposesWithAndWithoutTiles) {
  for (int trial = 0; trial < 200; ++trial) {
    const int rank = 2 + (trial % 5 == 0 ? Pick(9) : Pick(2));
    Shape order = Shape::Filled(rank, 0);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, engine_);
    const Tensor x = Random(kEverySize[trial % 4], RandomShape(rank, rank < 4 ? 40 : 3));
    ExpectAsOnCpu("Transpose", {Pick(2) == 0 ? x : Misaligned(x), Ints(order)});
  }
  ExpectAsOnCpu("Transpose", {Random(kFloat, {33, 65, 4}), Ints({1, 0, 2})});
  ExpectAsOnCpu("Transpose",
                {Random(kHalf, {13, 2, 2, 2, 2, 2, 2, 2, 14}), Ints({8, 7, 6, 5, 4, 3, 2, 1, 0})});
}

TEST_F(MovementTest, CopiesBoxes) {
  for (int trial = 0; trial < 120; ++trial) {
    const DType type = kEverySize[trial % 4];
    const int rank = 1 + Pick(4);
    const Shape shape = RandomShape(rank, rank < 3 ? 33 : 8);
    const Tensor x = Pick(2) == 0 ? Random(type, shape) : Misaligned(Random(type, shape));
    const Tensor axis = Tensor::Scalar<int32_t>(Pick(rank));
    Shape steps = RandomShape(rank, 3);
    for (int64_t& step : steps) step *= Pick(2) == 0 ? 1 : -1;
    ExpectAsOnCpu("StridedSlice", {x, Ints(shape), Ints(shape), Ints(steps)},
                  {{"begin_mask", 15}, {"end_mask", 15}});
    const Tensor value = Random(type, {});
    ExpectAsOnCpu("PadV2", {x, Random(kInt32, {rank, 2}, 0, 5),
                            trial % 8 < 4 ? value : value.MovedTo(device_)});
    ExpectAsOnCpu("MirrorPad", {x, Random(kInt32, {rank, 2}, 0, 2)}, {{"mode", "SYMMETRIC"}});
    ExpectAsOnCpu("Tile", {x, Ints(RandomShape(rank, 2))});
    ExpectAsOnCpu("ConcatV2", {x, Random(type, shape), axis}, {{"N", 2}});
    ExpectAsOnCpu("Fill", {Ints(shape), value});
    ExpectAsOnCpu("OneHot", {Random(kInt32, shape), Tensor::Scalar(3), value, Random(type, {})},
                  {{"axis", Pick(rank + 1)}});
  }
}

TEST_F(MovementTest, GathersByIndicesInEitherMemory) {
  for (int trial = 0; trial < 120; ++trial) {
    const Shape shape = RandomShape(1 + Pick(4), 8);
    const int axis = Pick(shape.rank());
    const int batch_dims = Pick(axis + 1);
    Shape picks = shape.Slice(0, batch_dims);
    picks.append(RandomShape(Pick(3), 4));
    const Tensor indices =
        Random(Pick(2) == 0 ? kInt32 : kInt64, picks, 0, static_cast<double>(shape[axis]));
    ExpectAsOnCpu("GatherV2",
                  {Random(kEverySize[trial % 4], shape),
                   Pick(2) == 0 ? indices : indices.MovedTo(device_), Tensor::Scalar(axis)},
                  {{"batch_dims", batch_dims}});
  }
  for (const int depth : {0, 1, 8, 10}) {
    ExpectAsOnCpu("GatherNd", {Random(kFloat, Shape::Filled(11, 2)),
                               Random(kInt32, {9, depth}, 0, 2).MovedTo(device_)});
  }
}

TEST_F(MovementTest, ScattersOntoRepeatedRows) {
  for (const DType type : {kFloat, kHalf, kBFloat16, kInt64}) {
    // Whole numbers add up alike in any order.
    const auto whole = [&](const Shape& shape) { return Converted(Random(kInt32, shape), type); };
    for (const char* op :
         {"TensorScatterAdd", "TensorScatterSub", "TensorScatterMin", "TensorScatterMax"}) {
      ExpectAsOnCpu(
          op, {whole({4, 3, 5}), Random(kInt64, {90, 2}, 0, 3).MovedTo(device_), whole({90, 5})},
          {}, 1e-9);
    }
  }
}

TEST_F(MovementTest, TheLastUpdateOfARowWinsAsAWhole) {
  for (const DType type : kEverySize) {
    ExpectAsOnCpu("TensorScatterUpdate",
                  {Random(type, {9, 101}), Random(kInt32, {300, 1}, 0, 7).MovedTo(device_),
                   Random(type, {300, 101})});
  }
}

TEST_F(MovementTest, AddsToTheLastOfAnOddNumberOfHalves) {
  ExpectAsOnCpu("TensorScatterAdd",
                {Random(kHalf, {3}), Ints({2}).Reshaped({1, 1}), Random(kHalf, {1})});
}

TEST_F(MovementTest, ABadIndexInEitherMemoryIsAnError) {
  const Tensor two = Tensor::Vector<float>({3, 4});
  for (const int64_t index : {int64_t{-1}, int64_t{2}, INT64_MAX, INT64_MIN}) {
    for (DeviceMemory* memory : std::array<DeviceMemory*, 2>{nullptr, device_}) {
      const Tensor bad = Tensor::Vector<int64_t>({1, index}).MovedTo(memory);
      EXPECT_EQ(RefusalOf("GatherV2", {two, bad, Tensor::Scalar(0)}),
                StrCat("indices[1] = ", index, " is not in [0, 2)"));
      const Tensor tuples = bad.Reshaped({2, 1});
      const std::string outside =
          StrCat("indices[1] = [", index, "] does not index into the shape [2]");
      EXPECT_EQ(RefusalOf("GatherNd", {two, tuples}), outside);
      EXPECT_EQ(RefusalOf("TensorScatterUpdate", {two, tuples, two}), outside);
      EXPECT_EQ(RefusalOf("TensorScatterAdd", {two, tuples, two}), outside);
      ExpectAsOnCpu("GatherNd", {two, tuples}, {{"bad_indices_policy", "IGNORE"}});
      if (index < 0) {
        ExpectAsOnCpu("UnsortedSegmentSum", {two, bad, Tensor::Scalar(2)});
      } else {
        EXPECT_EQ(RefusalOf("UnsortedSegmentSum", {two, bad, Tensor::Scalar(2)}),
                  StrCat("segment id 1 is ", index, ", which is not in [0, 2)"));
      }
    }
  }
}

TEST_F(MovementTest, ADeferredCheckSetsItsWordAndNoBadIndexReachesMemory) {
  const Tensor two = Tensor::Vector<float>({3, 4});
  const Tensor bad = Tensor::Vector<int64_t>({-1, 1, 2, INT64_MAX, INT64_MIN}).MovedTo(device_);
  const Tensor five = Tensor::Vector<float>({1, 2, 3, 4, 5});
  Tensor word;
  const DeferredChecks deferred(word);
  OnDevice("GatherV2", {two, Ints({1, 0}).MovedTo(device_), Tensor::Scalar(0)});
  EXPECT_FALSE(DeferredChecks::IsSet(word));
  ExpectClose(OnDevice("GatherV2", {two, bad, Tensor::Scalar(0)})[0],
              Tensor::Vector<float>({0, 4, 0, 0, 0}), 0);
  EXPECT_TRUE(DeferredChecks::IsSet(word));
  ExpectClose(OnDevice("TensorScatterUpdate", {two, bad.Reshaped({5, 1}), five})[0],
              Tensor::Vector<float>({3, 2}), 0);
  ExpectClose(OnDevice("UnsortedSegmentSum", {five, bad, Tensor::Scalar(2)})[0],
              Tensor::Vector<float>({0, 2}), 0);
}

}  // namespace
}  // namespace runnel::gpu
