// The GPU's versions of the routines that many CPU kernels are built on. Those routines come here
// when their result is on a device, so such a kernel serves a GPU as it is, with all of its checks.
//
// The declarations are weak: a library without GPU kernels never calls them, and links none.
// All tensors are on one device unless said otherwise. Failures throw StatusException.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/tensor/tensor.h"

#define RN_DEVICE_ROUTINE [[gnu::weak, gnu::visibility("hidden")]]

namespace runnel {

enum class Combiner : uint8_t;
enum class Distribution : uint8_t;
struct GatherSizes;
struct Layout;
struct Philox;

namespace gpu {

// `extent` is not empty. A `from` on the host fills the box with its first element.
RN_DEVICE_ROUTINE void CopyBox(const Shape& extent, const Tensor& from, const Layout& source,
                               Tensor& to, const Layout& target);

// Whether one of the indices is outside [lowest, limit). It waits for the device, unless
// DeferredChecks are in force: then it says no, and sets their word in the stream's order.
RN_DEVICE_ROUTINE bool HasIndexOutside(const Tensor& indices, int64_t lowest, int64_t limit);

// Indices from any memory, as the host should check them: on the host, or without a value if they
// are on a device and HasIndexOutside has no objection. So the host words every error.
inline Tensor IndicesToCheck(const Tensor& indices, int64_t lowest, int64_t limit) {
  if (indices.memory() != nullptr && !HasIndexOutside(indices, lowest, limit)) return {};
  return indices.MovedTo(nullptr);
}

// In the next two, `rows` may be on the host. One that is out of range gives zeros, or is skipped.
RN_DEVICE_ROUTINE void Gather(const Tensor& from, const Tensor& rows, const GatherSizes& sizes,
                              Tensor& to);
// Of the updates of one row, the last is assigned. They are combined in no fixed order.
RN_DEVICE_ROUTINE void Scatter(Combiner combiner, const Tensor& updates, const Tensor& rows,
                               int64_t row_size, Tensor& target);

// As in kernels/array/index_tuples.h, with -1 for every bad tuple.
RN_DEVICE_ROUTINE Tensor RowsOfTuples(const Tensor& indices, int64_t count, int depth,
                                      const Shape& shape);

// total = op(total, term), for an element-wise op.
RN_DEVICE_ROUTINE Status Accumulate(std::string_view op, Tensor& total, const Tensor& term);

RN_DEVICE_ROUTINE void FillRandomFloats(Distribution distribution, const Philox& stream,
                                        Tensor& samples);
// For int64 alone. `low` and `range` are those of IntegerSampler.
RN_DEVICE_ROUTINE void FillRandomIntegers(const Philox& stream, uint64_t low, uint64_t range,
                                          Tensor& samples);

// Applies the rule with that number in update_rules::AllRules. Unused scalars are null, and so are
// the indices of a dense gradient. Both may be on the host. A row out of range is skipped.
RN_DEVICE_ROUTINE void ApplyUpdate(int rule, bool flag, std::span<const Tensor* const> scalars,
                                   std::span<Tensor* const> variables, const Tensor& gradient,
                                   const Tensor* indices);

}  // namespace gpu
}  // namespace runnel
