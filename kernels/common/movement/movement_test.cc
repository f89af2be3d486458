// Holds the copy engine and the gather routine against element-by-element loops.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/common/movement/gather.h"
#include "kernels/common/movement/strided_copy.h"

namespace runnel {
namespace {

constexpr DType kTypes[] = {DType::kUInt8,  DType::kInt16,      DType::kFloat,
                            DType::kDouble, DType::kComplex128, DType::kString};

class MovementTest : public testing::Test {
 protected:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  // Mostly short axes, with enough long ones to reach the tiled and the threaded loops.
  Shape RandomShape() {
    Shape shape;
    for (int64_t axes = Below(6); axes > 0; --axes) {
      const bool is_long = Below(3) == 0 && shape.num_elements() < 500;
      shape.push_back(1 + Below(is_long ? 150 : 4));
    }
    return shape;
  }

  Tensor RandomTensor(const Shape& shape) {
    Tensor tensor(kTypes[Below(std::size(kTypes))], shape);
    if (tensor.dtype() == DType::kString) {
      for (TString& text : tensor.flat<TString>()) text = std::string(Below(40), 'a' + Below(26));
    } else {
      std::generate_n(tensor.bytes(), tensor.byte_size(), [&] { return Below(256); });
    }
    return tensor;
  }

  static Tensor SlowBox(const Tensor& from, const Layout& layout, const Shape& extent) {
    Tensor box(from.dtype(), extent);
    for (int64_t i = 0; i < box.num_elements(); ++i) {
      const Shape at = CoordinatesOf(i, extent);
      CopyElements(from,
                   std::inner_product(at.begin(), at.end(), layout.strides.begin(), layout.offset),
                   box, i, 1);
    }
    return box;
  }

  std::mt19937_64 random_{7};
  ThreadPool threads_{3};
};

TEST_F(MovementTest, TransposesInAnyOrder) {
  for (int trial = 0; trial < 600; ++trial) {
    const Tensor tensor = RandomTensor(RandomShape());
    Shape order = tensor.shape();
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    Shape extent;
    Layout layout;
    for (const int64_t axis : order) {
      extent.push_back(tensor.shape()[axis]);
      layout.strides.push_back(tensor.shape().Strides()[axis]);
    }
    ASSERT_TRUE(SameContents(Transposed(tensor, order, threads_), SlowBox(tensor, layout, extent)))
        << StrCat(tensor, " by ", order);
  }
}

TEST_F(MovementTest, TransposesRowsWhoseLengthIsAPowerOfTwo) {
  for (int trial = 0; trial < 20; ++trial) {
    const Tensor tensor = RandomTensor({1 + Below(150), 1024});
    ASSERT_TRUE(SameContents(Transposed(tensor, {1, 0}, threads_),
                             SlowBox(tensor, {0, {1, 1024}}, {1024, tensor.dim(0)})))
        << StrCat(tensor);
  }
}

TEST_F(MovementTest, CopiesSteppedReversedAndRepeatedBoxes) {
  for (int trial = 0; trial < 600; ++trial) {
    const Tensor tensor = RandomTensor(RandomShape());
    Shape extent = tensor.shape();
    Layout layout = Layout::Dense(extent);
    for (int axis = 0; axis < extent.rank(); ++axis) {
      if (Below(2) == 0) continue;
      const int64_t step = Below(5) - 2;
      if (step < 0) layout.offset += (extent[axis] - 1) * layout.strides[axis];
      if (step != 0) extent[axis] = (extent[axis] - 1) / std::abs(step) + 1;
      layout.strides[axis] *= step;
    }
    ASSERT_TRUE(
        SameContents(BoxOf(tensor, layout, extent, threads_), SlowBox(tensor, layout, extent)))
        << StrCat(tensor, " with strides ", layout.strides);
  }
}

TEST_F(MovementTest, PadsEveryMargin) {
  for (int trial = 0; trial < 200; ++trial) {
    const Tensor tensor = RandomTensor(RandomShape());
    Shape corner;
    Shape shape;
    for (const int64_t dim : tensor.shape()) {
      corner.push_back(Below(2));
      shape.push_back(corner.back() + dim + Below(2));
    }
    Tensor expected = SlowBox(tensor, {0, Shape::Filled(shape.rank(), 0)}, shape);
    const Layout inside = Layout::At(shape, corner);
    for (int64_t i = 0; i < tensor.num_elements(); ++i) {
      const Shape at = CoordinatesOf(i, tensor.shape());
      CopyElements(tensor, i, expected,
                   std::inner_product(at.begin(), at.end(), inside.strides.begin(), inside.offset),
                   1);
    }
    ASSERT_TRUE(SameContents(Padded(tensor, corner, shape, tensor, threads_), expected))
        << StrCat(tensor, " at ", corner, " in ", shape);
  }
}

TEST_F(MovementTest, GathersWithBatches) {
  for (int trial = 0; trial < 100; ++trial) {
    const Shape shape = {1 + Below(3), 1 + Below(9), 1 + Below(9), 1 + Below(40)};
    const Tensor params = RandomTensor(shape);
    Tensor indices(DType::kInt64, {shape[0], 1 + Below(200)});
    for (int64_t& index : indices.flat<int64_t>()) index = Below(shape[2]);
    Tensor expected(params.dtype(), {shape[0], shape[1], indices.dim(1), shape[3]});
    for (int64_t i = 0; i < expected.num_elements(); ++i) {
      const Shape at = CoordinatesOf(i, expected.shape());
      const int64_t row = IntAt(indices, at[0] * indices.dim(1) + at[2]);
      CopyElements(params, Layout::At(shape, {at[0], at[1], row, at[3]}).offset, expected, i, 1);
    }
    const StatusOr<Tensor> gathered = Gathered(params, indices, 2, 1, threads_);
    ASSERT_TRUE(gathered.ok() && SameContents(*gathered, expected)) << StrCat(params, indices);
  }
}

TEST_F(MovementTest, SharesMemoryWhereNothingMoves) {
  const Tensor tensor = Tensor::Zeros(DType::kFloat, {4, 1, 3});
  EXPECT_EQ(Transposed(tensor, {1, 0, 2}, threads_).bytes(), tensor.bytes());
  EXPECT_EQ(BoxOf(tensor, Layout::At(tensor.shape(), {2, 0, 0}), {2, 1, 3}, threads_).data<float>(),
            tensor.data<float>() + 6);
}

}  // namespace
}  // namespace runnel
