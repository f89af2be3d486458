#include "core/op/builder.h"

#include <algorithm>

#include "core/op/registry.h"

namespace runnel {
namespace {

bool HaveSameKnownShape(Value a, Value b) {
  const PartialShape shape = a.shape();
  return shape.IsFullyKnown() && shape == b.shape();
}

}  // namespace

DType Value::type() const { return *this ? builder->TypeOf(*this) : DType::kInvalid; }
PartialShape Value::shape() const { return *this ? builder->ShapeOf(*this) : PartialShape(); }
std::optional<Tensor> Value::constant() const {
  return *this ? builder->ConstantOf(*this) : std::nullopt;
}

StatusOr<const Op*> Builder::Find(std::string_view op) { return FindOp(op); }

StatusOr<std::vector<Value>> Builder::Check(std::string_view op_name, std::span<const Value> inputs,
                                            const AttrMap& given) {
  RN_RETURN_IF_ERROR(status_);
  RN_ASSIGN_OR_RETURN(const Op* op, Find(op_name));
  std::vector<DType> types;
  for (const Value& input : inputs) {
    RN_REQUIRE(input && input.builder == this, "input ", types.size(), " of ", op_name,
               " is missing");
    types.push_back(input.type());
  }
  AttrMap attrs;
  for (const auto& [name, value] : given) {
    if (op->signature.FindAttr(name) != nullptr) attrs.Set(name, value);
  }
  RN_RETURN_IF_ERROR(InferAttrs(op->signature, types, attrs));
  RN_RETURN_IF_ERROR(CompleteAttrs(op->signature, attrs));
  RN_RETURN_IF_ERROR(CheckInputTypes(op->signature, attrs, types));
  return Add(*op, inputs, std::move(attrs));
}

std::vector<Value> Builder::ApplyAll(std::string_view op, int num_outputs,
                                     const std::vector<Value>& inputs, const AttrMap& attrs) {
  StatusOr<std::vector<Value>> outputs = Check(op, inputs, attrs);
  if (outputs.ok() && std::ssize(*outputs) >= num_outputs) return *std::move(outputs);
  const Value failed = Fail(outputs.ok() ? Internal(op, " has too few outputs") : outputs.status());
  return std::vector<Value>(std::max(num_outputs, 0), failed);
}

Value Builder::Apply(std::string_view op, const std::vector<Value>& inputs, const AttrMap& attrs) {
  const std::vector<Value> outputs = ApplyAll(op, 0, inputs, attrs);
  return outputs.empty() ? Value{this} : outputs[0];
}

Value Builder::Constant(Tensor tensor) {
  const DType type = tensor.dtype();
  return Apply("Const", {}, {{"dtype", type}, {"value", std::move(tensor)}});
}

Value Builder::Scalar(DType type, double number) {
  if (!kNumberTypes.contains(type) && type != DType::kBool) return Fail(UnsupportedType(type));
  return Constant(Converted(Tensor::Scalar(number), type));
}

Value Builder::Int(int64_t number, DType type) {
  if (!kIntegerTypes.contains(type)) return Fail(UnsupportedType(type));
  return Constant(IntTensor(type, {}, {&number, 1}));
}

Value Builder::Ints(const Shape& numbers, DType type) {
  if (!kIntegerTypes.contains(type)) return Fail(UnsupportedType(type));
  return Constant(IntTensor(type, {numbers.rank()}, numbers));
}

Value Builder::Fail(const Status& error) {
  status_.Update(error);
  return {this};
}

Value Apply(std::string_view op, const std::vector<Value>& inputs, const AttrMap& attrs) {
  for (const Value& input : inputs) {
    if (input.builder != nullptr) return input.builder->Apply(op, inputs, attrs);
  }
  return {};
}

Value operator+(Value a, Value b) { return Apply("AddV2", {a, b}); }
Value operator-(Value a, Value b) { return Apply("Sub", {a, b}); }
Value operator*(Value a, Value b) { return Apply("Mul", {a, b}); }
Value operator/(Value a, Value b) { return Apply("RealDiv", {a, b}); }
Value operator-(Value a) { return Apply("Neg", {a}); }
Value operator+(Value a, double b) { return a + ScalarLike(a, b); }
Value operator-(Value a, double b) { return a - ScalarLike(a, b); }
Value operator*(Value a, double b) { return a * ScalarLike(a, b); }
Value operator/(Value a, double b) { return a / ScalarLike(a, b); }
Value operator+(double a, Value b) { return ScalarLike(b, a) + b; }
Value operator-(double a, Value b) { return ScalarLike(b, a) - b; }
Value operator*(double a, Value b) { return ScalarLike(b, a) * b; }
Value operator/(double a, Value b) { return ScalarLike(b, a) / b; }

Value ScalarLike(Value like, double number) {
  return like ? like.builder->Scalar(like.type(), number) : like;
}

Value ShapeVector(Value value, DType type) {
  const PartialShape shape = value.shape();
  return shape.IsFullyKnown() ? value.builder->Ints(shape.dims(), type)
                              : Apply("Shape", {value}, {{"out_type", type}});
}

Value CastTo(Value value, DType type) {
  return value.type() == type ? value : Apply("Cast", {value}, {{"DstT", type}});
}

Value Conjugate(Value value) {
  return kComplexTypes.contains(value.type()) ? Apply("Conj", {value}) : value;
}

Value ReshapeLike(Value value, Value like) {
  return HaveSameKnownShape(value, like) ? value : Apply("Reshape", {value, ShapeVector(like)});
}

Value SumLike(Value gradient, Value like) {
  if (!gradient || HaveSameKnownShape(gradient, like)) return gradient;
  const Value shape = ShapeVector(like);
  const Value axes =
      gradient.builder->Apply("BroadcastGradientArgs", {shape, ShapeVector(gradient)});
  return Apply("Reshape", {Apply("Sum", {gradient, axes}), shape});
}

}  // namespace runnel
