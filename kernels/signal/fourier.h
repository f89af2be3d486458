// Discrete Fourier transforms of any length in O(n log n), in double precision.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/tensor/element_types.h"

namespace runnel {

// Transforms of one positive length. Threads may share it, each with scratch_size() elements of
// scratch memory.
class ComplexFourier {
 public:
  explicit ComplexFourier(int64_t length);

  int64_t scratch_size() const;
  // In place. Only Inverse divides by the length.
  void Forward(Complex128* values, Complex128* scratch) const;
  void Inverse(Complex128* values, Complex128* scratch) const;

 private:
  void PrepareConvolution();
  void ForwardByFactors(Complex128* values, Complex128* scratch) const;
  void ForwardByConvolution(Complex128* values, Complex128* scratch) const;

  int64_t length_;
  // A length with only small factors is split into those.
  std::vector<int> factors_;
  std::vector<Complex128> roots_;
  // Any other becomes a longer convolution with a chirp (Bluestein's algorithm).
  std::unique_ptr<ComplexFourier> convolution_;
  std::vector<Complex128> chirp_;
  std::vector<Complex128> chirp_spectrum_;
};

// The same between `length` real samples and the first length / 2 + 1 bins of their spectrum.
class RealFourier {
 public:
  explicit RealFourier(int64_t length);

  int64_t scratch_size() const { return length_ + complex_.scratch_size(); }
  void Forward(const double* samples, Complex128* bins, Complex128* scratch) const;
  // Ignores the imaginary parts that no real signal's spectrum has.
  void Inverse(const Complex128* bins, double* samples, Complex128* scratch) const;

 private:
  int64_t length_;
  // If the length is even, each pair of samples is one complex number, which halves the work.
  ComplexFourier complex_;
  std::vector<Complex128> roots_;
};

// Roughly the cycles that one transform takes.
double FourierCost(int64_t length);

}  // namespace runnel
