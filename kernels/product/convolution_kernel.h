// What the kernels of a convolution and its gradients do alike on every device: check the operands.
#pragma once

#include <array>
#include <cstdint>

#include "core/op/op.h"
#include "kernels/product/convolution_spec.h"

namespace runnel {

class ConvolutionKernel : public Kernel {
 public:
  // The three tensors of a convolution. Each op computes one from the other two. It has all three
  // as inputs, in this order, unless it computes the output; the one that it computes is given only
  // by its shape.
  enum Role : uint8_t { kInput, kFilter, kOutput };

  // Whether that shape comes as a vector of sizes or as a tensor that has it.
  enum class Given : uint8_t { kAsSizes, kByExample };

  using Shapes = std::array<Shape, 3>;  // By role.

  ConvolutionKernel(ConvolutionKind kind, Role result, Given given)
      : kind_(kind), result_(result), given_(given) {}

  Status Init(const KernelSetup& setup) final;
  Status Run(KernelContext& context) const final;

 protected:
  // Sets the output. The shapes fit one another, and none is empty.
  virtual Status Compute(KernelContext& context, const Convolution& convolution,
                         const Shapes& shapes) const = 0;

  const ConvolutionSpec& spec() const { return spec_; }
  Role result() const { return result_; }

 private:
  bool is_conv2d() const { return kind_ == ConvolutionKind::k2D && result_ == kOutput; }
  StatusOr<Shape> ReadSizes(const Tensor& sizes, const Shapes& shapes) const;

  ConvolutionKind kind_;
  Role result_;
  Given given_;
  ConvolutionSpec spec_;
};

}  // namespace runnel
