// The loops of NarrowEpilogueLoops.
#include "kernels/simd/product/narrow_epilogue.h"

#include <bit>
#include <cstdint>

#include "kernels/simd/narrow_vector.h"
#include "kernels/simd/product/epilogue.h"

namespace runnel::simd {
namespace {

template <typename T, bool kTruncates>
[[gnu::flatten]] void FinishNarrow(const NarrowEpilogue& epilogue, const NarrowBlock& block) {
  const Epilogue activation = {.activation = epilogue.activation,
                               .low = epilogue.low,
                               .high = epilogue.high,
                               .slope = epilogue.slope};
  const bool is_prelu = epilogue.activation == Activation::kPrelu;
  const bool needs_second_pass = NeedsSecondPass(activation) && !is_prelu;
  const Bounds bounds(activation);
  const int64_t columns = block.columns;
  for (int64_t row = 0; row < block.rows; ++row) {
    const NarrowEpilogue own = epilogue.At(row * block.output_stride, 0);
    float* sums = block.sums + row * columns;
    uint16_t* output = block.output + row * block.output_stride;
    ForEachVector(columns, [&](int64_t i, int64_t available) {
      Vec sum = LoadUpTo(sums + i, available);
      if (kTruncates) sum = std::bit_cast<Vec>(std::bit_cast<BitsVec>(sum) & kBFloat16Bits);
      if (own.bias != nullptr) sum += LoadWidened<T>(own.bias + i, available);
      if (own.residual != nullptr) sum += LoadWidened<T>(own.residual + i, available);
      if (needs_second_pass) return StoreUpTo(sums + i, sum, available);
      sum = is_prelu ? Leak(sum, LoadWidened<T>(own.slopes + i, available)) : bounds.Apply(sum);
      StoreNarrowed<T>(output + i, sum, available);
    });
    if (!needs_second_pass) continue;
    Activate(activation, sums, 1, columns, columns);
    ForEachVector(columns, [&](int64_t i, int64_t available) {
      StoreNarrowed<T>(output + i, LoadUpTo(sums + i, available), available);
    });
  }
}

}  // namespace

template <>
constinit const NarrowEpilogueLoops kLoops<NarrowEpilogueLoops, kThisInstructionSet> = {
    .half = FinishNarrow<Half, false>,
    .bfloat16 = FinishNarrow<BFloat16, false>,
    .truncated_bfloat16 = FinishNarrow<BFloat16, true>,
};

}  // namespace runnel::simd
