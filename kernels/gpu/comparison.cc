// Makes random inputs, and compares a GPU's results with the CPU's.
#include "kernels/gpu/comparison.h"

#include <cmath>
#include <stdexcept>

#include "core/op/bind_kernel.h"

namespace runnel::gpu {

double LastPlace(DType type) {
  if (type == DType::kHalf) return 0x1p-10;
  return type == DType::kBFloat16 ? 0x1p-7 : 0;
}

void ExpectClose(const Tensor& actual, const Tensor& expected, double tolerance) {
  ASSERT_EQ(StrCat(actual), StrCat(expected));
  if (!kFloatTypes.contains(expected.dtype()) || tolerance == 0) {
    EXPECT_TRUE(SameContents(actual, expected))
        << SummarizeElements(actual, 12) << " and not " << SummarizeElements(expected, 12);
    return;
  }
  tolerance += LastPlace(expected.dtype());
  const Tensor given = Converted(actual, DType::kFloat);
  const Tensor wanted = Converted(expected, DType::kFloat);
  for (int64_t i = 0; i < wanted.num_elements(); ++i) {
    const float x = given.data<float>()[i];
    const float y = wanted.data<float>()[i];
    if (x == y || (std::isnan(x) && std::isnan(y))) continue;
    ASSERT_TRUE(std::isfinite(y) && std::abs(x - y) <= tolerance * (1 + std::abs(y)))
        << "element " << i << " is " << x << " and not " << y;
  }
}

std::vector<Tensor> OnCpu(std::string_view op, std::vector<Tensor> inputs, AttrMap attrs) {
  std::vector<DType> types;
  for (Tensor& input : inputs) {
    input = input.MovedTo(nullptr);
    types.push_back(input.dtype());
  }
  const auto evaluate = [&]() -> StatusOr<std::vector<Tensor>> {
    RN_ASSIGN_OR_RETURN(const Op* found, FindOp(op));
    RN_RETURN_IF_ERROR(InferAttrs(found->signature, types, attrs));
    RN_RETURN_IF_ERROR(CompleteAttrs(found->signature, attrs));
    return EvaluateOp(*found, attrs, std::move(inputs));
  };
  StatusOr<std::vector<Tensor>> outputs = evaluate();
  if (!outputs.ok())
    throw std::runtime_error(StrCat(op, " on the CPU: ", outputs.status().message()));
  return *std::move(outputs);
}

void ComparisonTest::SetUp() {
  const std::vector<DeviceGroup> groups = AllDevices();
  ASSERT_FALSE(groups.empty()) << "there is no GPU";
  device_ = groups[0].devices[0];
}

Tensor ComparisonTest::Random(DType type, const Shape& shape, double low, double high) {
  Tensor values(DType::kDouble, shape);
  std::uniform_real_distribution<double> uniform(low, high);
  for (double& value : values.flat<double>()) {
    value = type == DType::kBool ? Pick(2) : uniform(engine_);
  }
  return Converted(values, type);
}

int ComparisonTest::Pick(int64_t limit) { return static_cast<int>(engine_() % limit); }

Shape ComparisonTest::RandomShape(int rank, int largest_dim) {
  Shape shape;
  while (shape.rank() < rank) shape.push_back(1 + Pick(largest_dim));
  return shape;
}

Shape ComparisonTest::Narrowed(const Shape& shape) {
  Shape narrow = shape.Slice(Pick(3) == 0 ? Pick(shape.rank() + 1) : 0);
  for (int64_t& dim : narrow) {
    if (Pick(3) == 0) dim = 1;
  }
  return narrow;
}

Tensor ComparisonTest::Misaligned(const Tensor& tensor) {
  Tensor longer = Tensor::In(device_, tensor.dtype(), {tensor.num_elements() + 1});
  TransferElements(tensor, 0, longer, 1, tensor.num_elements());
  return longer.View(1, tensor.shape());
}

std::vector<Tensor> ComparisonTest::OnDevice(std::string_view op, std::vector<Tensor> inputs,
                                             const AttrMap& attrs) {
  StatusOr<std::vector<Tensor>> outputs = EvaluateOn(*device_, op, std::move(inputs), attrs);
  if (!outputs.ok()) throw std::runtime_error(StrCat(op, ": ", outputs.status().message()));
  for (Tensor& output : *outputs) output = output.MovedTo(nullptr);
  return *std::move(outputs);
}

std::string ComparisonTest::RefusalOf(std::string_view op, std::vector<Tensor> inputs,
                                      const AttrMap& attrs) {
  const Status status = EvaluateOn(*device_, op, std::move(inputs), attrs).status();
  EXPECT_EQ(status.code(), StatusCode::kInvalidArgument) << op;
  return std::string(status.message());
}

void ComparisonTest::ExpectAsOnCpu(std::string_view op, const std::vector<Tensor>& inputs,
                                   const AttrMap& attrs, double tolerance) {
  std::string call(op);
  for (const Tensor& input : inputs) {
    call +=
        StrCat(" ", input, input.rank() < 2 ? SummarizeElements(input.MovedTo(nullptr), 10) : "");
  }
  SCOPED_TRACE(call);
  const std::vector<Tensor> expected = OnCpu(op, inputs, attrs);
  const std::vector<Tensor> actual = OnDevice(op, inputs, attrs);
  for (size_t i = 0; i < actual.size(); ++i) ExpectClose(actual[i], expected[i], tolerance);
}

}  // namespace runnel::gpu
