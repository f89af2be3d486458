// Each conversion works between floats and int32 in registers, and narrows or widens on the way.
#include "kernels/simd/quantize/loops.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/simd/lanes.h"

namespace runnel::simd {
namespace {

// The steps depend on one another, so several vectors go through each of them together.
constexpr int kVectors = 4;

#ifdef RUNNEL_SHUFFLES_BY_HALVES
// Stores whole numbers that are at most the highest byte. Lower ones and NaN give the lowest.
RUNNEL_INLINE void StoreAsBytes(const Vec (&block)[kVectors], bool is_signed, void* to) {
  const auto shorts = [&](int v) {
    return _mm256_packs_epi32(_mm256_cvttps_epi32(block[v]), _mm256_cvttps_epi32(block[v + 1]));
  };
  const __m256i bytes = is_signed ? _mm256_packs_epi16(shorts(0), shorts(2))
                                  : _mm256_packus_epi16(shorts(0), shorts(2));
  const __m128i lower = _mm256_castsi256_si128(bytes);
  const __m128i upper = _mm256_extracti128_si256(bytes, 1);
  _mm_storeu_si128(static_cast<__m128i*>(to), _mm_unpacklo_epi32(lower, upper));
  _mm_storeu_si128(static_cast<__m128i*>(to) + 1, _mm_unpackhi_epi32(lower, upper));
}
#endif

template <typename Level>
[[gnu::flatten]] void QuantizeTo(Quantization rule, bool is_signed, const float* values,
                                 int64_t count, Level* levels) {
  using Eigen::internal::pfloor, Eigen::internal::print, Eigen::internal::pround;
  constexpr auto kSpan = static_cast<float>(int64_t{1} << 8 * sizeof(Level));
  const Vec lowest = Splat(is_signed ? -kSpan / 2 : 0);
  const Vec highest = lowest + (kSpan - 1);
  const bool has_range = rule.low != Quantization().low || rule.high != Quantization().high;
  const bool has_origin = rule.origin != 0 || rule.shift != 0;
  const bool has_offset = rule.offset != 0;
  ForEachVector<kVectors * kLanes>(count, [&](int64_t first, int64_t available) {
    Vec block[kVectors] = {};
    const auto step = [&](auto function) {
      RUNNEL_UNROLL
      for (Vec& x : block) x = function(x);
    };
    const auto each_present = [&](auto visit) {
      RUNNEL_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        if (v * kLanes < available) visit(block[v], first + v * kLanes, available - v * kLanes);
      }
    };
    each_present([&](Vec& x, int64_t i, int64_t rest) { x = LoadUpTo(values + i, rest); });
    if (has_range) step([&](Vec x) { return Clamp(x, Splat(rule.low), Splat(rule.high)); });
    if (has_origin) {
      step([&](Vec x) { return Rounded((x - rule.origin) * rule.scale) + rule.shift; });
    } else {
      step([&](Vec x) { return Rounded(x * rule.scale); });
    }
    if (rule.rounding == Rounding::kDown) {
      step([](Vec x) { return pfloor(x); });
    } else if (rule.rounding == Rounding::kHalfAway) {
      step([](Vec x) { return pround(x); });
    } else {
      step([](Vec x) { return print(x); });
    }
    if (has_offset) step([&](Vec x) { return x - rule.offset; });
#ifdef RUNNEL_SHUFFLES_BY_HALVES
    if (sizeof(Level) == 1 && available >= kVectors * kLanes) {
      step([&](Vec x) { return Min(x, highest); });
      return StoreAsBytes(block, is_signed, levels + first);
    }
#endif
    step([&](Vec x) { return x > lowest ? x : lowest; });
    each_present([&](Vec x, int64_t i, int64_t rest) {
      IntVec level;
      if constexpr (sizeof(Level) < sizeof(int32_t)) {
        level = __builtin_convertvector(x < highest ? x : highest, IntVec);
      } else {  // The highest level is no float.
        level = x < highest ? __builtin_convertvector(x < highest ? x : lowest, IntVec)
                            : std::numeric_limits<int32_t>::max();
      }
      StoreElements(levels + i, Shortened<Level>(level), rest);
    });
  });
}

void Quantize(const Quantization& rule, const float* values, int64_t count, LevelType type,
              void* levels) {
  if (type.bytes == 1) {
    QuantizeTo(rule, type.is_signed, values, count, static_cast<uint8_t*>(levels));
  } else if (type.bytes == 2) {
    QuantizeTo(rule, type.is_signed, values, count, static_cast<uint16_t*>(levels));
  } else {
    QuantizeTo(rule, type.is_signed, values, count, static_cast<int32_t*>(levels));
  }
}

// The compiler widens these plain loops better than it does vectors.
template <typename Level>
void DequantizeFrom(Dequantization rule, const void* levels, int64_t count,
                    float* __restrict values) {
  for (int64_t i = 0; i < count; ++i) {
    const float steps = static_cast<float>(static_cast<const Level*>(levels)[i]) - rule.origin;
    if constexpr (kThisInstructionSet == InstructionSet::kBaseline) {
      values[i] = static_cast<float>(steps * double{rule.step} + rule.offset);
    } else {
      values[i] = __builtin_fmaf(steps, rule.step, rule.offset);
    }
  }
}

void Dequantize(const Dequantization& rule, LevelType type, const void* levels, int64_t count,
                float* values) {
  const auto loop = type.bytes == 4 ? DequantizeFrom<int32_t>
                    : type.bytes == 2
                        ? (type.is_signed ? DequantizeFrom<int16_t> : DequantizeFrom<uint16_t>)
                        : (type.is_signed ? DequantizeFrom<int8_t> : DequantizeFrom<uint8_t>);
  loop(rule, levels, count, values);
}

void Narrow(const int32_t* levels, int64_t count, int64_t scale, int64_t offset,
            uint8_t* __restrict bytes) {
  for (int64_t i = 0; i < count; ++i) {
    const int64_t level = ((levels[i] * scale >> 32) + offset) >> 16;
    bytes[i] = static_cast<uint8_t>(std::clamp<int64_t>(level, 0, 255));
  }
}

}  // namespace

template <>
constinit const QuantizeLoops kLoops<QuantizeLoops, kThisInstructionSet> = {
    .quantize = Quantize, .dequantize = Dequantize, .narrow = Narrow};

}  // namespace runnel::simd
