#include "core/op/kernel.h"

#include <cstring>

#include "core/op/cancellation.h"

namespace runnel {
namespace {

class FunctionKernel final : public Kernel {
 public:
  explicit FunctionKernel(KernelFunction function) : function_(function) {}
  Status Run(KernelContext& context) const override { return function_(context); }

 private:
  KernelFunction function_;
};

// Shows a running step's tensors to its shape rule.
class ActualShapes final : public ShapeContext {
 public:
  ActualShapes(const KernelContext& context, std::span<PartialShape> outputs)
      : context_(context), outputs_(outputs) {}

  const AttrMap& attrs() const override { return context_.attrs(); }
  int num_inputs() const override { return context_.num_inputs(); }
  int num_outputs() const override { return context_.num_outputs(); }
  DType input_type(int index) const override { return context_.input(index).dtype(); }
  PartialShape input(int index) const override { return context_.input(index).shape(); }
  const Tensor* input_value(int index) override {
    const Tensor& value = context_.input(index);
    return value.memory() == nullptr ? &value : nullptr;
  }
  void set_output(int index, PartialShape shape) override { outputs_[index] = std::move(shape); }

 private:
  const KernelContext& context_;
  std::span<PartialShape> outputs_;
};

Status AllocateInferred(KernelContext& context, ShapeRule rule, std::span<PartialShape> shapes) {
  ActualShapes actual(context, shapes);
  RN_RETURN_IF_ERROR(rule(actual));
  for (int i = 0; i < context.num_outputs(); ++i) {
    RN_REQUIRE(shapes[i].IsFullyKnown(), "output ", i, " would have the shape ", shapes[i],
               ", but dimensions must not be negative");
    context.Allocate(i, shapes[i].dims());
  }
  return OkStatus();
}

}  // namespace

std::unique_ptr<Kernel> WrapKernelFunction(KernelFunction function) {
  return std::make_unique<FunctionKernel>(function);
}

Status KernelContext::CheckCancelled() const {
  return environment_.cancellation != nullptr ? environment_.cancellation->Check() : OkStatus();
}

Tensor& KernelContext::AllocateForDevice(int index, const Shape& shape) {
  return output(index) = Tensor::In(output_memory(index), output_type(index), shape);
}

Tensor& KernelContext::AllocateZeros(int index, const Shape& shape) {
  if (is_on_device()) {
    return output(index) = Tensor::ZerosIn(output_memory(index), output_type(index), shape);
  }
  Tensor& result = Allocate(index, shape);
  std::memset(result.bytes(), 0, result.byte_size());
  return result;
}

Tensor& KernelContext::AllocateOrReuse(int index, const Shape& shape,
                                       std::initializer_list<int> donors) {
  for (const int donor : donors) {
    const Tensor& value = input(donor);
    if (!operands_[donor].is_final || value.dtype() != output_type(index) ||
        !value.is_exclusive() || (is_on_device() && value.memory() != output_memory(index))) {
      continue;
    }
    if (value.shape() == shape) return output(index) = value;
    if (value.num_elements() == shape.num_elements()) return output(index) = value.Reshaped(shape);
  }
  return Allocate(index, shape);
}

StatusOr<std::vector<PartialShape>> KernelContext::RunShapeRule() const {
  std::vector<PartialShape> shapes(num_outputs());
  ActualShapes actual(*this, shapes);
  RN_RETURN_IF_ERROR(bound_.shape_rule(actual));
  return shapes;
}

Status KernelContext::AllocateByShapeRule() {
  if (num_outputs() == 1) {  // The common case needs no heap.
    PartialShape shape;
    return AllocateInferred(*this, bound_.shape_rule, {&shape, 1});
  }
  std::vector<PartialShape> shapes(num_outputs());
  return AllocateInferred(*this, bound_.shape_rule, shapes);
}

}  // namespace runnel
