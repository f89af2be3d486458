// Where random ops get their streams: from the node, from their inputs, or from a variable.
//
// A source has three functions. Check is for shape rules, and must have passed before Take. Init is
// for kernels. Take returns a stream and, if the source has state, moves that past `num_blocks`.
#pragma once

#include <cstdint>
#include <memory>

#include "core/op/op.h"
#include "kernels/common/random/philox.h"

namespace runnel {

// The number by which inputs name Philox, the only algorithm.
inline constexpr int32_t kPhiloxAlgorithm = 1;

// One stream for each node of a session, started by the attrs "seed" and "seed2".
class NodeStream {
 public:
  static Status Check(const ShapeContext& /*context*/) { return OkStatus(); }
  void Init(const KernelSetup& setup);
  StatusOr<Philox> Take(const KernelContext& context, uint64_t num_blocks) const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

// The stream that a vector of two integers, input `index`, stands for.
Status CheckSeedShape(const ShapeContext& context, int index);
Philox StreamFromSeed(const Tensor& seed);

template <int kIndex>
struct SeedInput {
  static Status Check(const ShapeContext& context) { return CheckSeedShape(context, kIndex); }
  static void Init(const KernelSetup& /*setup*/) {}
  static StatusOr<Philox> Take(const KernelContext& context, uint64_t /*num_blocks*/) {
    return StreamFromSeed(context.input(kIndex));
  }
};

// Inputs 1 to 3 are the key, the counter and the algorithm.
struct KeyCounterInputs {
  static Status Check(const ShapeContext& context);
  static void Init(const KernelSetup& /*setup*/) {}
  static StatusOr<Philox> Take(const KernelContext& context, uint64_t num_blocks);
};

// Input 0 is an int64 variable that holds the counter and the key, and input 1, if there are more
// than two, the algorithm.
struct StateVariable {
  static Status Check(const ShapeContext& context);
  static void Init(const KernelSetup& /*setup*/) {}
  static StatusOr<Philox> Take(const KernelContext& context, uint64_t num_blocks);
};

}  // namespace runnel
