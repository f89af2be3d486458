// The loops of ComparisonLoops. They mix lanes of different widths, which the compiler packs well
// for a plain loop, except with AVX2.
#include <cstdint>
#include <functional>

#include "kernels/simd/element/loops.h"
#include "kernels/simd/typed_vector.h"

namespace runnel::simd {
namespace {

#ifdef RUNNEL_SHUFFLES_BY_HALVES
// Writes a bool for each bit.
RUNNEL_INLINE void StoreBits(uint32_t bits, void* to) {
  constexpr int64_t kEachByte = 0x0101010101010101;
  const __m256i byte_of_bit = _mm256_setr_epi64x(0, kEachByte, 2 * kEachByte, 3 * kEachByte);
  const __m256i bit_in_byte = _mm256_set1_epi64x(static_cast<int64_t>(0x8040201008040201));
  const __m256i spread =
      _mm256_shuffle_epi8(_mm256_set1_epi32(static_cast<int>(bits)), byte_of_bit);
  _mm256_storeu_si256(static_cast<__m256i*>(to),
                      _mm256_min_epu8(spread & bit_in_byte, _mm256_set1_epi8(1)));
}
#endif

template <typename Relation, typename T>
[[gnu::noinline, gnu::flatten]] bool Compare(const void* x, const void* y, const void* /*z*/,
                                             void* out, int64_t count) {
  int64_t done = 0;
#ifdef RUNNEL_SHUFFLES_BY_HALVES
  constexpr int kBits = 32;
  for (; done + kBits <= count; done += kBits) {
    uint32_t bits = 0;
    RUNNEL_UNROLL
    for (int bit = 0; bit < kBits; bit += kLanesIn<VectorOf<T>>) {
      const auto read = [&](const void* operand) {
        return Read<VectorOf<T>>(static_cast<const T*>(operand) + done + bit, kBits);
      };
      bits |= LaneBits(Relation()(read(x), read(y))) << bit;
    }
    StoreBits(bits, static_cast<uint8_t*>(out) + done);
  }
#endif
  RUNNEL_VECTORIZE
  for (int64_t i = done; i < count; ++i) {
    const bool holds = Relation()(static_cast<const T*>(x)[i], static_cast<const T*>(y)[i]);
    static_cast<uint8_t*>(out)[i] = holds ? 1 : 0;
  }
  return true;
}

template <ElementLoop kLoop>
bool Swapped(const void* x, const void* y, const void* z, void* out, int64_t count) {
  return kLoop(y, x, z, out, count);
}

template <typename Bits>
bool Select(const void* condition, const void* if_true, const void* if_false, void* out,
            int64_t count) {
  RUNNEL_VECTORIZE
  for (int64_t i = 0; i < count; ++i) {
    const Bits mask = static_cast<const uint8_t*>(condition)[i] != 0 ? static_cast<Bits>(-1) : 0;
    static_cast<Bits*>(out)[i] = (static_cast<const Bits*>(if_true)[i] & mask) |
                                 (static_cast<const Bits*>(if_false)[i] & ~mask);
  }
  return true;
}

template <typename T, typename Bits>
constexpr ComparisonLoops kComparisonLoops = {
    .equal = Compare<std::equal_to<>, T>,
    .not_equal = Compare<std::not_equal_to<>, T>,
    .less = Compare<std::less<>, T>,
    .less_equal = Compare<std::less_equal<>, T>,
    .greater = Swapped<Compare<std::less<>, T>>,
    .greater_equal = Swapped<Compare<std::less_equal<>, T>>,
    .select = Select<Bits>};

template <typename Bits>
constexpr ComparisonLoops kSelectOnly = {.select = Select<Bits>};

const ComparisonLoops& ComparisonLoopsOf(DType type) {
  if (type == DType::kFloat) return kComparisonLoops<float, uint32_t>;
  if (type == DType::kDouble) return kComparisonLoops<double, uint64_t>;
  if (type == DType::kInt32) return kComparisonLoops<int32_t, uint32_t>;
  if (type == DType::kInt64) return kComparisonLoops<int64_t, uint64_t>;
  switch (ElementSize(type)) {
    case 1:
      return kSelectOnly<uint8_t>;
    case 2:
      return kSelectOnly<uint16_t>;
    case 4:
      return kSelectOnly<uint32_t>;
    case 8:
      return kSelectOnly<uint64_t>;
    default:
      return kNoLoops<ComparisonLoops>;
  }
}

}  // namespace

template <>
constinit const ByType<ComparisonLoops> kLoops<ByType<ComparisonLoops>, kThisInstructionSet> = {
    ComparisonLoopsOf};

}  // namespace runnel::simd
