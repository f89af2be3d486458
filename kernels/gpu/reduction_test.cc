// Work along rows and axes on a GPU against the CPU, at sizes that take every kind of pass.
#include <cmath>
#include <limits>

#include "kernels/gpu/comparison.h"

namespace runnel::gpu {
namespace {

using enum DType;
using ReductionTest = ComparisonTest;

constexpr DType kNumbers[] = {kFloat, kHalf, kBFloat16, kInt64};

// Along axis 1: for a thread, a warp, a block, several blocks, and threads that take turns.
std::vector<Shape> LongShapes() {
  return {{70, 5}, {9, 33}, {3, 1500}, {2, 20001}, {2, 9000, 3}, {3, 40, 70}};
}

TEST_F(ReductionTest, ReducesAnyAxes) {
  for (int trial = 0; trial < 300; ++trial) {
    const int rank = Pick(7);
    Shape shape = RandomShape(rank, rank < 3 ? 40 : 4);
    if (rank > 0 && Pick(10) == 0) shape[Pick(rank)] = 0;
    Shape axes;
    for (int axis = 0; axis < rank; ++axis) {
      if (Pick(2) == 0) axes.push_back(axis);
    }
    const char* op = std::array{"Sum", "Mean", "Max", "Min", "Prod"}[Pick(5)];
    const AttrMap attrs = {{"keep_dims", Pick(2) == 0}};
    ExpectAsOnCpu(op, {Random(kNumbers[trial % 4], shape, -1.5, 1.5), Ints(axes)}, attrs, 1e-4);
    ExpectAsOnCpu("EuclideanNorm", {Random(kFloat, shape), Ints(axes)}, attrs, 1e-5);
    ExpectAsOnCpu(trial % 2 == 0 ? "All" : "Any", {Random(kBool, shape), Ints(axes)}, attrs);
  }
}

TEST_F(ReductionTest, ReducesScansAndSearchesLongAxes) {
  const Tensor axis = Tensor::Scalar(1);
  for (const Shape& shape : LongShapes()) {
    for (const DType type : kNumbers) {
      // Whole numbers add up alike in any order, and have ties.
      const Tensor x = Converted(Random(kInt32, shape, -9, 9), type);
      for (const char* op : {"Sum", "Mean", "Max", "ArgMax", "ArgMin"}) {
        ExpectAsOnCpu(op, {x, axis}, {}, 1e-6);
      }
      for (const int mode : {0, 1, 2, 3}) {
        ExpectAsOnCpu("Cumsum", {x, axis}, {{"exclusive", mode % 2 == 1}, {"reverse", mode > 1}},
                      1e-9);
      }
    }
    ExpectAsOnCpu("Cumprod", {Random(kFloat, shape, 0.99, 1.01), axis}, {}, 1e-4);
    ExpectAsOnCpu("L2Loss", {Random(kFloat, shape)}, {}, 1e-5);
  }
}

TEST_F(ReductionTest, NanWinsAnExtremumButNoSearch) {
  for (const Shape& shape : LongShapes()) {
    Tensor x = Random(kFloat, shape);
    for (const int i : {0, 3}) x.data<float>()[i] = std::numeric_limits<float>::quiet_NaN();
    for (const char* op : {"Max", "Min", "ArgMax", "ArgMin"}) {
      ExpectAsOnCpu(op, {x, Tensor::Scalar(1)}, {}, 1e-9);
    }
  }
}

TEST_F(ReductionTest, CombinesSegments) {
  const Tensor ids = Ints({1, 1, 1, 4, 5, 5, 9});
  for (const DType type : kNumbers) {
    const Tensor data = Random(type, {7, 35});
    for (const std::string kind : {"Sum", "Prod", "Min", "Max"}) {
      ExpectAsOnCpu("Segment" + kind, {data, ids}, {}, 1e-5);
      ExpectAsOnCpu("UnsortedSegment" + kind, {data, ids.MovedTo(device_), Tensor::Scalar(11)}, {},
                    1e-5);
    }
    ExpectAsOnCpu("SegmentMean", {data, ids}, {}, 1e-5);
  }
}

TEST_F(ReductionTest, NormalizesRowsOfAnyLength) {
  for (const int length : {1, 7, 128, 301, 1024, 5000}) {
    for (const DType type : {kFloat, kHalf, kBFloat16}) {
      const Tensor x = Random(type, {11, length}, -20, 20);
      for (const char* op : {"Softmax", "LogSoftmax"}) {
        ExpectAsOnCpu(op, {x}, {}, 1e-5);
        ExpectAsOnCpu(op, {Misaligned(x)}, {}, 1e-5);
      }
      ExpectAsOnCpu("SoftmaxCrossEntropyWithLogits",
                    {x, Random(type, Narrowed(x.shape()), 0, 1.0 / length)}, {}, 1e-4);
      ExpectAsOnCpu("SparseSoftmaxCrossEntropyWithLogits",
                    {x, Random(kInt32, {11}, 0, length).MovedTo(device_)}, {}, 1e-5);
      const Tensor scale = Random(type, {length});
      for (const Tensor& offset : {scale, Misaligned(Random(type, {length}))}) {
        ExpectAsOnCpu("_LayerNorm", {Random(type, {11, length}, 5, 9), scale, offset},
                      {{"epsilon", 1e-3F}}, 1e-4);
      }
    }
  }
}

TEST_F(ReductionTest, ABadLabelOnTheDeviceIsAnError) {
  EXPECT_EQ(RefusalOf("SparseSoftmaxCrossEntropyWithLogits",
                      {Random(kFloat, {3, 2}), Ints({0, 1, 2}).MovedTo(device_)}),
            "labels must be in [0, 2), but label 2 is 2");
}

}  // namespace
}  // namespace runnel::gpu
