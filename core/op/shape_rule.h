// How an op says what shapes it accepts and gives.
#pragma once

#include <optional>
#include <vector>

#include "core/op/attr.h"

namespace runnel {

struct Op;

struct ShapeAndType {
  PartialShape shape;
  DType type = DType::kInvalid;

  bool operator==(const ShapeAndType&) const = default;
};

// What a resource or variant holds: a variable's value, a list's elements. Empty if unknown.
using HandleData = std::vector<ShapeAndType>;

// A rule serves three callers: graph building, the compiler, and its own kernel, which can run it
// on the actual tensors (KernelContext::AllocateByShapeRule). So it must be sound, claiming only
// what is true of every run that succeeds, and must fail only if every run would.
class ShapeContext {
 public:
  virtual ~ShapeContext() = default;

  // For the one rule that serves all ops of plug-ins. Null where a wrong answer could do harm, as
  // in the compiler: their shape functions need not be sound.
  virtual const Op* op() const { return nullptr; }
  virtual const AttrMap& attrs() const = 0;
  virtual int num_inputs() const = 0;
  virtual int num_outputs() const = 0;
  virtual DType input_type(int index) const = 0;
  // For a reference, the shape of the variable's value.
  virtual PartialShape input(int index) const = 0;
  // Null unless known before the run. Asking may evaluate part of the graph.
  virtual const Tensor* input_value(int index) = 0;
  // The elements of an integer vector of known length, each empty if not known before the run.
  // The default knows only what input_value() does.
  virtual std::optional<std::vector<std::optional<int64_t>>> input_elements(int index);
  virtual HandleData input_handle(int /*index*/) const { return {}; }

  // An output that is not set is unknown.
  virtual void set_output(int index, PartialShape shape) = 0;
  virtual void set_output_handle(int /*index*/, const HandleData& /*data*/) {}

  // The input's shape, with the rank filled in if it was unknown; an error if it has another.
  StatusOr<PartialShape> InputOfRank(int index, int rank) const;
  StatusOr<PartialShape> InputOfRankAtLeast(int index, int rank) const;
  // The shape that an integer vector spells. Elements that are -1 or not known are unknown
  // dimensions, and the scalar -1 is an unknown rank. Other negative values are errors.
  StatusOr<PartialShape> InputAsShape(int index);
  // The value of an integer input that has exactly one element; empty if not known before the run.
  StatusOr<std::optional<int64_t>> InputAsInt(int index);
};

using ShapeRule = Status (*)(ShapeContext& context);

// Output 0 is like input 0.
Status UnchangedShape(ShapeContext& context);
// Every output is a scalar.
Status ScalarShape(ShapeContext& context);
// Output 0 is the broadcast of all inputs.
Status BroadcastShape(ShapeContext& context);
// All inputs and output 0 have one shape.
Status SharedShape(ShapeContext& context);
// Output 0 has the shape in the attr "shape".
Status ShapeFromAttr(ShapeContext& context);
// Output 0 has the shape that input 0 spells.
Status ShapeFromFirstInput(ShapeContext& context);

}  // namespace runnel
