// Makes an op of a way of sampling and a source of streams.
#pragma once

#include <type_traits>

#include "core/op/op.h"
#include "kernels/common/random/stream_source.h"

namespace runnel {

template <typename Source, Status (*kSample)(KernelContext&, const Source&)>
class RandomKernel final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    source_.Init(setup);
    return OkStatus();
  }
  Status Run(KernelContext& context) const override { return kSample(context, source_); }

 private:
  Source source_;
};

// Completes `entry` with what follows from its source.
template <typename Source, Status (*kSample)(KernelContext&, const Source&)>
constexpr OpEntry RandomOp(ShapeRule shape, OpEntry entry) {
  if (std::is_same_v<Source, NodeStream>) entry.effect = Effect::kOtherState;
  if (std::is_same_v<Source, StateVariable>) entry.effect = Effect::kWritesVariables;
  if (entry.effect != Effect::kPure) entry.traits = kStateful;
  entry.shape = shape;
  entry.kernel = KernelOf<RandomKernel<Source, kSample>>;
  if (entry.gradient == nullptr) entry.gradient = NoGradient;
  return entry;
}

}  // namespace runnel
