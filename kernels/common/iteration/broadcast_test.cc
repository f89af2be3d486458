// Broadcasting and reducing against plain index arithmetic, on seeded random shapes.
#include "kernels/common/iteration/broadcast.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "kernels/common/iteration/reduce.h"

namespace runnel::math {
namespace {

// Sizes on both sides of a vector, a block and a piece of a reduction.
Shape RandomShape(std::mt19937& random) {
  constexpr int64_t kSizes[] = {1, 2, 3, 5, 17, 65, 130, 515, 1030, 4100};
  Shape shape;
  for (int tries = static_cast<int>(random() % 9); tries > 0; --tries) {
    const int64_t size = kSizes[random() % std::size(kSizes)];
    if (shape.num_elements() * size <= 150'000) shape.push_back(size);
  }
  return shape;
}

Tensor Counting(const Shape& shape) {
  Tensor tensor(DType::kInt64, shape);
  std::iota(tensor.flat<int64_t>().begin(), tensor.flat<int64_t>().end(), 0);
  return tensor;
}

// The element of a tensor of shape `small` that broadcasts to the flat `index` of `large`.
int64_t SourceIndex(const Shape& small, const Shape& large, int64_t index) {
  int64_t source = 0;
  int64_t stride = 1;
  for (int back = 1; back <= small.rank(); ++back) {
    const int64_t size = small[small.rank() - back];
    source += index % size * stride;
    stride *= size;
    index /= large[large.rank() - back];
  }
  return source;
}

TEST(BlockWalkTest, ShowsEachOperandForEachElementOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Shape shape = RandomShape(random);
    Tensor tensors[3];
    for (Tensor& tensor : tensors) {
      Shape own = shape.Slice(static_cast<int>(random() % (shape.rank() / 2 + 1)));
      for (int64_t& size : own) size = random() % 2 == 0 ? size : 1;
      tensor = Counting(own);
    }
    const Tensor* operands[] = {&tensors[0], &tensors[1], &tensors[2]};
    const BlockWalk walk(shape, operands);

    int64_t next = 0;
    int64_t wrong = 0;
    const auto check = [&](const void* const* blocks, int64_t offset, int64_t count) {
      EXPECT_EQ(offset, next);
      EXPECT_LE(count, walk.block_size());
      next += count;
      for (int k = 0; k < 3; ++k) {
        for (int64_t i = 0; i < count; ++i) {
          wrong += static_cast<const int64_t*>(blocks[k])[i] !=
                   SourceIndex(tensors[k].shape(), shape, offset + i);
        }
      }
    };
    const auto middle = static_cast<int64_t>(random() % walk.num_blocks());
    walk.Visit(0, middle, check);
    walk.Visit(middle, walk.num_blocks(), check);
    ASSERT_EQ(next, shape.num_elements()) << "trial " << trial;
    ASSERT_EQ(wrong, 0) << "trial " << trial;
  }
}

TEST(ReduceTest, SumsAlongAnyAxes) {
  std::mt19937 random(2);
  ThreadPool threads(3);
  for (int trial = 0; trial < 200; ++trial) {
    const Tensor x = Counting(RandomShape(random));
    const AxisSet axes(random());
    Shape shape = x.shape();
    for (int axis = 0; axis < x.rank(); ++axis) shape[axis] = axes[axis] ? 1 : shape[axis];
    Tensor expected = Tensor::Zeros(DType::kInt64, shape);
    for (int64_t i = 0; i < x.num_elements(); ++i) {
      expected.data<int64_t>()[SourceIndex(shape, x.shape(), i)] += i;
    }
    const StatusOr<Tensor> sum = Reduce(Reduction::kSum, x, axes, shape, threads);
    ASSERT_TRUE(sum.ok() && SameContents(*sum, expected)) << "trial " << trial;
  }
}

}  // namespace
}  // namespace runnel::math
