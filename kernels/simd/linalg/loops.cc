// Dot products, scaled sums and plane rotations of doubles.
#include "kernels/simd/linalg/loops.h"

#include <cstdint>

#include "kernels/simd/vector.h"

namespace runnel::simd {
namespace {

using Doubles = Eigen::internal::packet_traits<double>::type;

constexpr int64_t kDoubleLanes = sizeof(Doubles) / sizeof(double);

RUNNEL_INLINE Doubles LoadDoubles(const double* from) {
  return Eigen::internal::ploadu<Doubles>(from);
}

double Dot(const double* x, const double* y, int64_t count) {
  constexpr int kChains = 4;  // Separate sums hide the latency of an addition.
  Doubles sums[kChains] = {};
  int64_t i = 0;
  while (i + kChains * kDoubleLanes <= count) {
    RUNNEL_UNROLL
    for (Doubles& sum : sums) {
      sum += LoadDoubles(x + i) * LoadDoubles(y + i);
      i += kDoubleLanes;
    }
  }
  for (; i + kDoubleLanes <= count; i += kDoubleLanes) {
    sums[0] += LoadDoubles(x + i) * LoadDoubles(y + i);
  }
  double total = Eigen::internal::predux(Doubles((sums[0] + sums[1]) + (sums[2] + sums[3])));
  for (; i < count; ++i) total += x[i] * y[i];
  return total;
}

void AddMultiple(double* sums, double factor, const double* terms, int64_t count) {
  int64_t i = 0;
  for (; i + kDoubleLanes <= count; i += kDoubleLanes) {
    const Doubles sum = LoadDoubles(sums + i) + factor * LoadDoubles(terms + i);
    Eigen::internal::pstoreu(sums + i, sum);
  }
  for (; i < count; ++i) sums[i] += factor * terms[i];
}

void Rotate(double* x, double* y, int64_t count, double cosine, double sine) {
  int64_t i = 0;
  for (; i + kDoubleLanes <= count; i += kDoubleLanes) {
    const Doubles old_x = LoadDoubles(x + i);
    const Doubles old_y = LoadDoubles(y + i);
    Eigen::internal::pstoreu(x + i, Doubles(cosine * old_x + sine * old_y));
    Eigen::internal::pstoreu(y + i, Doubles(cosine * old_y - sine * old_x));
  }
  for (; i < count; ++i) {
    const double old_x = x[i];
    x[i] = cosine * old_x + sine * y[i];
    y[i] = cosine * y[i] - sine * old_x;
  }
}

}  // namespace

template <>
constinit const LinalgLoops kLoops<LinalgLoops, kThisInstructionSet> = {
    .dot = Dot, .add_multiple = AddMultiple, .rotate = Rotate};

}  // namespace runnel::simd
