// The loops of NarrowEpilogueLoops.
#include "kernels/simd/product/narrow_epilogue.h"

#include <bit>
#include <cstdint>

#include "kernels/simd/narrow_vector.h"
#include "kernels/simd/product/epilogue.h"

namespace runnel::simd {
namespace {

// Calls write(sums, output, column, sum, available) for each vector of sums, with the bias and the
// residual added. The operands are copied, so that no store can be thought to change them.
template <typename T, bool kTruncates, typename Write>
RUNNEL_INLINE void ForEachSum(const NarrowEpilogue epilogue, const NarrowBlock block, Write write) {
  constexpr int64_t kAheadBytes = 2048;
  // The rows further down are fetched meanwhile. Nothing else here would hide their latency.
  const int64_t rows_ahead = 1 + kAheadBytes / (block.columns * int64_t{sizeof(uint16_t)});
  const uintptr_t bytes_ahead = rows_ahead * block.output_stride * sizeof(uint16_t);
  for (int64_t row = 0; row < block.rows; ++row) {
    float* sums = block.sums + row * block.columns;
    const int64_t offset = row * block.output_stride;
    ForEachVector(block.columns, [&](int64_t i, int64_t available) {
      uint16_t* output = block.output + offset + i;
      Prefetch(reinterpret_cast<uintptr_t>(output) + bytes_ahead);
      Vec sum = LoadUpTo(sums + i, available);
      if (kTruncates) sum = std::bit_cast<Vec>(std::bit_cast<BitsVec>(sum) & kBFloat16Bits);
      if (epilogue.bias != nullptr) sum += LoadWidened<T>(epilogue.bias + i, available);
      if (epilogue.residual != nullptr) {
        sum += LoadWidened<T>(epilogue.residual + offset + i, available);
      }
      write(sums + i, output, i, sum, available);
    });
  }
}

template <typename T, bool kTruncates>
[[gnu::flatten]] void FinishNarrow(const NarrowEpilogue& epilogue, const NarrowBlock& block) {
  const auto store_with = [&](auto activate) {
    ForEachSum<T, kTruncates>(
        epilogue, block, [=](float*, uint16_t* output, int64_t column, Vec sum, int64_t available) {
          StoreNarrowed<T>(output, activate(sum, column, available), available);
        });
  };
  const Epilogue activation = {.activation = epilogue.activation,
                               .low = epilogue.low,
                               .high = epilogue.high,
                               .slope = epilogue.slope};
  switch (epilogue.activation) {
    case Activation::kNone:
      return store_with([](Vec sum, int64_t, int64_t) { return sum; });
    case Activation::kClamp:
      return store_with(
          [bounds = Bounds(activation)](Vec sum, int64_t, int64_t) { return bounds.Apply(sum); });
    case Activation::kPrelu:
      return store_with([slopes = epilogue.slopes](Vec sum, int64_t i, int64_t available) {
        return Leak(sum, LoadWidened<T>(slopes + i, available));
      });
    default:
      ForEachSum<T, kTruncates>(epilogue, block,
                                [](float* to, uint16_t*, int64_t, Vec sum, int64_t available) {
                                  StoreUpTo(to, sum, available);
                                });
      Activate(activation, block.sums, block.rows, block.columns, block.columns);
      ForEachSum<T, false>({}, block,
                           [](float*, uint16_t* output, int64_t, Vec sum, int64_t available) {
                             StoreNarrowed<T>(output, sum, available);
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
