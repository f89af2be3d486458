// The GPU's heavy ops at the sizes that models have, where the libraries take their fast paths. The
// values are exact in no narrower type, and one of them is NaN.
#include <cmath>
#include <string>

#include "kernels/gpu/comparison.h"

namespace runnel::gpu {
namespace {

using enum DType;
using Numbers = std::vector<int64_t>;

class Realistic : public ComparisonTest, public ::testing::WithParamInterface<DType> {
 protected:
  Tensor Values(const Shape& shape, double bound = 1) {
    return Random(GetParam(), shape, -bound, bound);
  }

  // Weights that keep sums of `terms` products near 1.
  Tensor Weights(const Shape& shape, int64_t terms) { return Values(shape, 3 / std::sqrt(terms)); }

  // The NaN is in the middle of each axis, so that it meets no padding.
  Tensor WithNan(const Shape& shape) {
    Tensor x = Random(kFloat, shape, -1, 1);
    int64_t middle = 0;
    for (const int64_t dim : shape) middle = middle * dim + dim / 2;
    x.data<float>()[middle] = NAN;
    return Converted(x, GetParam());
  }

  struct Sums {
    Tensor values;
    Tensor magnitudes;  // Of each value's terms, added up.
  };

  // The result of an op that sums products, in double.
  static Sums Exactly(std::string_view op, std::vector<Tensor> inputs, const AttrMap& attrs) {
    std::vector<Tensor> magnitudes;
    for (Tensor& input : inputs) {
      if (input.dtype() != kInt32) input = Converted(input, kDouble);
      magnitudes.push_back(OnCpu("Abs", {input})[0]);
    }
    return {OnCpu(op, inputs, attrs)[0], OnCpu(op, magnitudes, attrs)[0]};
  }

  // NaN must be just where it belongs. The bound for float is too tight for TF32 to pass.
  void ExpectRounded(const Tensor& actual, const Sums& exact) {
    ASSERT_EQ(actual.shape(), exact.values.shape());
    const double share = GetParam() == kFloat && device_->allows_tf32() ? 2e-3 : 5e-6;
    const Tensor given = Converted(actual, kDouble);
    for (int64_t i = 0; i < given.num_elements(); ++i) {
      const double x = given.data<double>()[i];
      const double y = exact.values.data<double>()[i];
      const double bound =
          share * exact.magnitudes.data<double>()[i] + LastPlace(GetParam()) * (std::abs(y) + 2);
      if (std::isnan(y) ? std::isnan(x) : std::abs(x - y) <= bound) continue;
      FAIL() << "element " << i << " of " << StrCat(actual) << " is " << x << " and not " << y;
    }
  }

  void Compare(std::string_view op, const std::vector<Tensor>& inputs, const AttrMap& attrs) {
    SCOPED_TRACE(StrCat(op, " ", inputs[0], " ", inputs[1], " ", attrs));
    ExpectRounded(OnDevice(op, inputs, attrs)[0], Exactly(op, inputs, attrs));
  }

  // Holds a fused op against `sums` plus a bias, with and without a residual and a Relu.
  void CompareEpilogues(std::string_view op, const Tensor& x, const Tensor& weights, AttrMap attrs,
                        const Sums& sums) {
    const Tensor bias = Values({sums.values.dim(-1)});
    const Tensor residual = Values(sums.values.shape());
    attrs.Set("columns", bias.num_elements());
    attrs.Set("has_bias", true);
    attrs.Set("high", INFINITY);
    for (const int form : {0, 1, 2}) {
      std::vector<Tensor> inputs = {x, weights, bias};
      if (form == 2) inputs.push_back(residual);
      attrs.Set("N", static_cast<int>(inputs.size()) - 2);
      attrs.Set("has_residual", form == 2);
      attrs.Set("activation", form == 0 ? "none" : "clamp");
      Sums exact = sums;
      for (size_t i = 2; i < inputs.size(); ++i) {
        exact.values = OnCpu("AddV2", {exact.values, Converted(inputs[i], kDouble)})[0];
      }
      if (form > 0) exact.values = OnCpu("Relu", {exact.values})[0];
      SCOPED_TRACE(StrCat(op, " ", x, " ", weights, " ", attrs));
      ExpectRounded(OnDevice(op, inputs, attrs)[0], exact);
    }
  }
};

TEST_P(Realistic, Products) {
  for (const auto& [rows, depth, columns] : std::initializer_list<std::array<int64_t, 3>>{
           {1, 2048, 1000}, {49, 2048, 512}, {128, 256, 1024}, {3136, 64, 256}, {77, 301, 513}}) {
    const Tensor x = rows > 1 ? WithNan({rows, depth}) : Values({rows, depth});
    const Tensor weights = Weights({columns, depth}, depth);
    const AttrMap transposing = {{"transpose_b", true}};
    Compare("MatMul", {x, weights}, transposing);
    Compare("MatMul", {x, Weights({depth, columns}, depth)}, {});
    CompareEpilogues("_FusedProduct", x, weights,
                     {{"depth_rank", 1}, {"column_shape", Numbers{columns}}, {"transposed", true}},
                     Exactly("MatMul", {x, weights}, transposing));
  }
  Compare("BatchMatMulV2", {WithNan({2, 12, 128, 64}), Weights({2, 12, 128, 64}, 64)},
          {{"adj_y", true}});
  Compare("BatchMatMulV2", {WithNan({140'000, 2, 3}), Values({140'000, 3, 2})}, {});
}

TEST_P(Realistic, Convolutions) {
  struct Layer {
    std::string op;
    Shape image;
    Shape filter;
    Numbers strides;
    std::string format = "NHWC";
  };
  const Layer layers[] = {
      {"Conv2D", {2, 96, 96, 3}, {7, 7, 3, 64}, {1, 2, 2, 1}},
      {"Conv2D", {8, 28, 28, 1}, {5, 5, 1, 32}, {1, 1, 1, 1}},
      {"Conv2D", {2, 28, 28, 64}, {3, 3, 64, 64}, {1, 1, 1, 1}},
      {"Conv2D", {1, 7, 7, 256}, {3, 3, 256, 256}, {1, 1, 1, 1}},
      {"Conv2D", {2, 28, 28, 128}, {1, 1, 128, 256}, {1, 2, 2, 1}},
      {"Conv2D", {2, 14, 14, 128}, {3, 3, 32, 128}, {1, 1, 1, 1}},
      {"Conv2D", {2, 14, 14, 128}, {3, 3, 4, 128}, {1, 1, 1, 1}},
      {"Conv2D", {2, 32, 20, 20}, {3, 3, 32, 48}, {1, 1, 1, 1}, "NCHW"},
      {"DepthwiseConv2dNative", {2, 28, 28, 144}, {3, 3, 144, 1}, {1, 2, 2, 1}},
      {"DepthwiseConv2dNative", {2, 14, 14, 96}, {7, 7, 96, 1}, {1, 1, 1, 1}},
      {"Conv3D", {1, 8, 12, 12, 16}, {3, 3, 3, 16, 32}, {1, 1, 1, 1, 1}, "NDHWC"},
  };
  for (const auto& [op, image, dims, strides, format] : layers) {
    const bool depthwise = op.starts_with("Depthwise");
    AttrMap attrs = {{"strides", strides}, {"padding", "SAME"}, {"data_format", format}};
    const Tensor x = WithNan(image);
    const Tensor filter = Weights(dims, dims.Product(0, dims.rank() - (depthwise ? 2 : 1)));
    Compare(op, {x, filter}, attrs);
    const Sums y = Exactly(op, {x, filter}, attrs);
    const std::string version = op == "Conv3D" ? "V2" : "";
    Compare(StrCat(op, "BackpropInput", version), {Ints(image), filter, WithNan(y.values.shape())},
            attrs);
    Compare(StrCat(op, "BackpropFilter", version), {x, Ints(dims), Weights(y.values.shape(), 1000)},
            attrs);
    if (format != "NHWC") continue;
    attrs = attrs.Subset({"strides", "padding"});
    attrs.Set("depthwise", depthwise);
    attrs.Set("filter_shape", PartialShape(dims));
    CompareEpilogues("_FusedConvolution", x, filter, attrs, y);
  }
}

TEST_P(Realistic, PoolingAndBatchNorm) {
  for (const std::string format : {"NHWC", "NCHW"}) {
    const Shape shape = {8, 32, 32, 32};
    const Numbers strides = format == "NHWC" ? Numbers{1, 2, 2, 1} : Numbers{1, 1, 2, 2};
    const Numbers window = format == "NHWC" ? Numbers{1, 3, 3, 1} : Numbers{1, 1, 3, 3};
    const AttrMap pooling = {
        {"ksize", window}, {"strides", strides}, {"padding", "SAME"}, {"data_format", format}};
    const Tensor x = WithNan(shape);
    const Tensor y = OnCpu("MaxPool", {x}, pooling)[0];
    ExpectAsOnCpu("MaxPool", {x}, pooling);
    ExpectAsOnCpu("AvgPool", {x}, pooling, 1e-6);
    ExpectAsOnCpu("MaxPoolGrad", {x, y, Values(y.shape())}, pooling, 1e-6);
    ExpectAsOnCpu("AvgPoolGrad", {Ints(shape), WithNan(y.shape())}, pooling, 1e-6);

    const AttrMap norm = {{"data_format", format}};
    const Tensor scale = Random(kFloat, {32});
    for (const Tensor& images : {x, Random(GetParam(), shape, 100, 104)}) {
      const std::vector<Tensor> inputs = {images, scale, scale, scale, scale};
      ExpectAsOnCpu("FusedBatchNormV3", inputs, norm, 1e-4);
      const std::vector<Tensor> saved = OnCpu("FusedBatchNormV3", inputs, norm);
      ExpectAsOnCpu("FusedBatchNormGradV3",
                    {Values(shape), images, scale, saved[3], saved[4], saved[5]}, norm, 1e-4);
    }
  }
}

using ProductTest = ComparisonTest;

// As TensorFlow's kernels do.
TEST_F(ProductTest, AGpuRoundsToBFloat16WhereTheCpuCutsShort) {
  const auto vector = [](std::initializer_list<float> values, const Shape& shape) {
    return Converted(Tensor::Vector<float>(values), kBFloat16).Reshaped(shape);
  };
  const std::vector<Tensor> operands = {vector({256, 1.5}, {1, 2}), vector({1, 1}, {2, 1})};
  ExpectClose(OnCpu("MatMul", operands)[0], vector({256}, {1, 1}), 0);
  ExpectClose(OnDevice("MatMul", operands)[0], vector({258}, {1, 1}), 0);
}

// With no prefix, so that one pattern selects them all.
INSTANTIATE_TEST_SUITE_P(, Realistic, ::testing::Values(kFloat, kHalf, kBFloat16),
                         [](const auto& info) { return StrCat(info.param); });

}  // namespace
}  // namespace runnel::gpu
