// A size, or an element of a shape vector, as far as it is known before a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/function_ref.h"
#include "core/tensor/shape.h"

namespace runnel {

// A number plus a short sum of products of symbols, such as 12 * batch * length + 1; or unknown.
// A symbol stands for one size, so it is never negative. Arithmetic gives an unknown result if an
// operand is unknown, a number overflows or the sum grows long, so each operation takes constant
// time.
class Dim {
 public:
  // Unknown.
  Dim() = default;
  explicit Dim(int64_t number) : is_known_(true), constant_(number) {}
  static Dim Symbol(int64_t id);

  bool is_known() const { return is_known_; }
  // Empty unless it is a plain number, or a lone symbol.
  std::optional<int64_t> number() const;
  std::optional<int64_t> symbol() const;
  // The symbols of a positive multiple of one product, which is zero only if one of them is.
  std::optional<Shape> factors() const;

  // These are false if they cannot tell.
  bool IsNonNegative() const;
  bool IsSameAs(const Dim& other) const;
  // Whether no symbol is multiplied by more than `limit`, or by less than -limit.
  bool HasCoefficientsWithin(int64_t limit) const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b) { return a + b * Dim(-1); }
  // Unknown unless `divisor` has factors() and divides every term. The quotient is right wherever
  // the divisor is not zero.
  Dim DividedExactlyBy(const Dim& divisor) const;
  // With rename(id) in place of each symbol.
  Dim Renamed(FunctionRef<int64_t(int64_t)> rename) const;

  size_t Hash() const;
  // "12*s0*s1+1", or "?".
  friend void AppendText(std::string& out, const Dim& dim);

 private:
  struct Term {
    int64_t coefficient = 0;
    Shape symbols;  // Sorted.

    bool operator==(const Term&) const = default;
  };

  // The sum of `terms`, which may be in any order, repeat products and have no symbols.
  static Dim SumOf(std::vector<Term> terms);
  // With the constant as a term of no symbols, unless it is zero.
  std::vector<Term> AllTerms() const;

  bool is_known_ = false;
  int64_t constant_ = 0;
  std::vector<Term> terms_;  // Sorted by their symbols, which differ. No coefficient is zero.
};

using Dims = std::vector<Dim>;

// Numbers for the known dimensions of a shape that has a rank.
Dims DimsFrom(const PartialShape& shape);
Dim ProductOf(std::span<const Dim> dims);
// Whether the two have the same length, and each pair is known to be equal.
bool AreSame(std::span<const Dim> a, std::span<const Dim> b);

}  // namespace runnel
