#include "mpi/reduction.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <type_traits>

namespace runnel::mpi {
namespace {

struct BFloat16 {
  explicit BFloat16(float value) {
    const auto all = std::bit_cast<uint32_t>(value);
    const uint32_t to_even = 0x7fff + (all >> 16 & 1);
    bits = std::isnan(value) ? 0x7fc0 : (all + to_even) >> 16;
  }
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

// Calls visit(stored, computed), whose arguments have a pointer to the element's type, and the type
// to compute in.
template <typename Visitor>
void WithType(TF_DataType type, const Visitor& visit) {
  switch (type) {
    case TF_FLOAT:
      return visit(static_cast<float*>(nullptr), float{});
    case TF_DOUBLE:
      return visit(static_cast<double*>(nullptr), double{});
    case TF_HALF:
      return visit(static_cast<_Float16*>(nullptr), float{});
    case TF_BFLOAT16:
      return visit(static_cast<BFloat16*>(nullptr), float{});
    case TF_INT32:
      return visit(static_cast<int32_t*>(nullptr), int32_t{});
    default:  // The ops' signatures allow only one more.
      return visit(static_cast<int64_t*>(nullptr), int64_t{});
  }
}

// Integers wrap around, and NaN wins every comparison.
template <Merge kMerge, typename T>
T Merged(T a, T b) {
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  if constexpr (kMerge == Merge::kAdd)
    return static_cast<T>(static_cast<Wrapping>(a) + static_cast<Wrapping>(b));
  if constexpr (kMerge == Merge::kMul)
    return static_cast<T>(static_cast<Wrapping>(a) * static_cast<Wrapping>(b));
  return (kMerge == Merge::kMin ? b < a : a < b) || std::isnan(b) ? b : a;
}

template <Merge kMerge, typename Stored, typename T>
void ReduceAs(bool divides, std::span<const char* const> parts, size_t count, Stored* out) {
  constexpr size_t kBlock = 1024;
  T totals[kBlock];
  for (size_t start = 0; start < count; start += kBlock) {
    const size_t size = std::min(kBlock, count - start);
    const auto block = [&](const char* part) {
      return reinterpret_cast<const Stored*>(part) + start;
    };
    for (size_t i = 0; i < size; ++i) totals[i] = static_cast<T>(block(parts[0])[i]);
    for (const char* part : parts.subspan(1)) {
      for (size_t i = 0; i < size; ++i)
        totals[i] = Merged<kMerge>(totals[i], static_cast<T>(block(part)[i]));
    }
    if (divides) {
      for (size_t i = 0; i < size; ++i) totals[i] /= static_cast<T>(parts.size());
    }
    for (size_t i = 0; i < size; ++i) out[start + i] = static_cast<Stored>(totals[i]);
  }
}

// The derivative of the merged value by value(own). Ties share it evenly.
template <typename ValueOf>
double Slope(Merge merge, size_t count, size_t own, const ValueOf& value) {
  double product = 1;
  double ties = 1;
  for (size_t part = 0; part < count; ++part) {
    if (part == own) continue;
    if (merge != Merge::kMul &&
        (merge == Merge::kMin ? value(part) < value(own) : value(own) < value(part)))
      return 0;
    product *= value(part);
    ties += value(part) == value(own) ? 1 : 0;
  }
  return merge == Merge::kMul ? product : 1 / ties;
}

}  // namespace

void Reduce(Reduction reduction, TF_DataType type, std::span<const char* const> parts, size_t count,
            char* out) {
  WithType(type, [&]<typename Stored, typename T>(Stored* /*stored*/, T /*computed*/) {
    constexpr std::array kByMerge = {
        ReduceAs<Merge::kAdd, Stored, T>, ReduceAs<Merge::kMul, Stored, T>,
        ReduceAs<Merge::kMin, Stored, T>, ReduceAs<Merge::kMax, Stored, T>};
    kByMerge[static_cast<size_t>(reduction.merge)](reduction.divides, parts, count,
                                                   reinterpret_cast<Stored*>(out));
  });
}

void ReduceGradient(Reduction reduction, TF_DataType type, std::span<const char* const> parts,
                    std::span<const char* const> gradients, size_t own, size_t count, char* out) {
  Reduce({Merge::kAdd, reduction.divides}, type, gradients, count, out);
  WithType(type, [&]<typename Stored, typename T>(Stored* /*stored*/, T /*computed*/) {
    for (size_t i = 0; i < count; ++i) {
      const auto element = [&](const char* data) {
        return static_cast<double>(static_cast<T>(reinterpret_cast<const Stored*>(data)[i]));
      };
      const double slope = Slope(reduction.merge, parts.size(), own,
                                 [&](size_t part) { return element(parts[part]); });
      reinterpret_cast<Stored*>(out)[i] = static_cast<Stored>(static_cast<T>(slope * element(out)));
    }
  });
}

}  // namespace runnel::mpi
