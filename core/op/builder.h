// "Apply this op to these values", whether that adds a node to a graph or executes at once.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/op/attr.h"

namespace runnel {

class Builder;
struct Op;

// A tensor that a Builder has made or was given. It lives as long as the builder.
struct Value {
  Builder* builder = nullptr;
  void* source = nullptr;  // With `index`, the builder's own name for it. Null if absent or failed.
  int index = 0;

  explicit operator bool() const { return source != nullptr; }
  bool operator==(const Value&) const = default;

  // Never a reference type.
  DType type() const;
  PartialShape shape() const;
  // Its contents, if they are known while building.
  std::optional<Tensor> constant() const;
};

// Errors are sticky: after the first, calls do nothing and return failed values, which are safe to
// pass on. So a rule is written as plain arithmetic, and whoever runs it checks status() once.
class Builder {
 public:
  virtual ~Builder() = default;

  // Inputs are flat; type and length attrs are inferred from them (see InferAttrs), and attrs that
  // the op does not declare are dropped. Returns output 0.
  Value Apply(std::string_view op, const std::vector<Value>& inputs, const AttrMap& attrs = {});
  // Returns all outputs; after an error, `num_outputs` failed values.
  std::vector<Value> ApplyAll(std::string_view op, int num_outputs,
                              const std::vector<Value>& inputs, const AttrMap& attrs = {});

  Value Constant(Tensor tensor);
  // A scalar of any number type, or bool.
  Value Scalar(DType type, double number);
  // A scalar and a vector of an integer type.
  Value Int(int64_t number, DType type = DType::kInt32);
  Value Ints(const Shape& numbers, DType type = DType::kInt32);

  // Records an error, unless there is one already, and returns a failed value.
  Value Fail(const Status& error);
  const Status& status() const { return status_; }

 protected:
  // `attrs` are complete, and the inputs fit them.
  virtual StatusOr<std::vector<Value>> Add(const Op& op, std::span<const Value> inputs,
                                           AttrMap attrs) = 0;
  // The default knows registered ops only; a builder with a function library adds those.
  virtual StatusOr<const Op*> Find(std::string_view op);
  virtual DType TypeOf(Value value) = 0;
  virtual PartialShape ShapeOf(Value value) = 0;
  virtual std::optional<Tensor> ConstantOf(Value value) = 0;

  void ClearStatus() { status_ = OkStatus(); }

 private:
  friend struct Value;
  StatusOr<std::vector<Value>> Check(std::string_view op_name, std::span<const Value> inputs,
                                     const AttrMap& given);

  Status status_;
};

// Builder::Apply on the builder of the first input.
Value Apply(std::string_view op, const std::vector<Value>& inputs, const AttrMap& attrs = {});

// AddV2, Sub, Mul, RealDiv and Neg. A number takes the other operand's type.
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator-(Value a);
Value operator+(Value a, double b);
Value operator-(Value a, double b);
Value operator*(Value a, double b);
Value operator/(Value a, double b);
Value operator+(double a, Value b);
Value operator-(double a, Value b);
Value operator*(double a, Value b);
Value operator/(double a, Value b);

// A scalar of the type of `like`.
Value ScalarLike(Value like, double number);
// The dimensions of `value`, as a constant if they are known.
Value ShapeVector(Value value, DType type = DType::kInt32);
// These add no op where they would change nothing.
Value CastTo(Value value, DType type);
Value Conjugate(Value value);
Value ReshapeLike(Value value, Value like);
// Undoes broadcasting: sums `gradient` down to the shape of `like`.
Value SumLike(Value gradient, Value like);

}  // namespace runnel
