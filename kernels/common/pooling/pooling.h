// What all pooling ops do alike: read the window, infer shapes, and run in a wide enough type.
#pragma once

#include "core/base/function_ref.h"
#include "core/op/op.h"
#include "kernels/common/pooling/pooling_compute.h"

namespace runnel {

// What sets the variants of a pooling op apart.
struct PoolingForm {
  int rank = 4;
  // The window's sizes and strides are the last two inputs, and not attrs.
  bool window_is_input = false;
  // A window may span channels, if it spans nothing else.
  bool may_pool_channels = false;
  // The padding counts as zeros, and is not left out.
  bool pads_with_zeros = false;
};

// The shape that pooling gives to an input of shape `input`.
StatusOr<PartialShape> PooledShape(ShapeContext& context, PoolingForm form,
                                   const PartialShape& input);

// Every window that this gives holds at least one input element, unless the form pads with zeros.
StatusOr<Pooling> PlanPooling(KernelContext& context, PoolingForm form, const Shape& input);

// Checks the gradient that a backward op of an average is given against its orig_input_shape.
Status CheckAverageGradient(KernelContext& context, PoolingForm form);

// Runs the op's shape rule, then has `fill` compute output 0 in the WindowType of its type.
// The pooling is over a tensor of the shape `input`, or of the output's shape if that is null.
Status RunPooling(KernelContext& context, PoolingForm form, const Shape* input,
                  FunctionRef<Status(const Pooling&, Tensor& output)> fill);

}  // namespace runnel
