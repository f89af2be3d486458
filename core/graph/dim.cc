#include "core/graph/dim.h"

#include <algorithm>
#include <iterator>

namespace runnel {
namespace {

constexpr size_t kMaxTerms = 4;
constexpr size_t kMaxFactors = 6;

}  // namespace

Dim Dim::Symbol(int64_t id) {
  Dim dim(0);
  dim.terms_ = {{1, {id}}};
  return dim;
}

std::optional<int64_t> Dim::number() const {
  return is_known_ && terms_.empty() ? std::optional(constant_) : std::nullopt;
}

std::optional<int64_t> Dim::symbol() const {
  const std::optional<Shape> symbols = factors();
  if (!symbols || symbols->size() != 1 || terms_[0].coefficient != 1) return std::nullopt;
  return (*symbols)[0];
}

std::optional<Shape> Dim::factors() const {
  if (number() > 0) return Shape();
  if (terms_.size() != 1 || constant_ != 0 || terms_[0].coefficient < 0) return std::nullopt;
  return terms_[0].symbols;
}

bool Dim::IsNonNegative() const {
  return is_known_ && constant_ >= 0 &&
         std::ranges::all_of(terms_, [](const Term& term) { return term.coefficient > 0; });
}

bool Dim::IsSameAs(const Dim& other) const {
  return is_known_ && other.is_known_ && constant_ == other.constant_ && terms_ == other.terms_;
}

bool Dim::HasCoefficientsWithin(int64_t limit) const {
  return std::ranges::all_of(terms_, [&](const Term& term) {
    return term.coefficient >= -limit && term.coefficient <= limit;
  });
}

std::vector<Dim::Term> Dim::AllTerms() const {
  std::vector<Term> terms = terms_;
  if (constant_ != 0) terms.push_back({constant_, {}});
  return terms;
}

Dim Dim::SumOf(std::vector<Term> terms) {
  for (Term& term : terms) std::ranges::sort(term.symbols);
  std::ranges::sort(terms, std::ranges::lexicographical_compare, &Term::symbols);
  Dim sum(0);
  for (const Term& term : terms) {
    if (term.symbols.size() > kMaxFactors) return {};
    const bool is_constant = term.symbols.empty();
    if (!is_constant && (sum.terms_.empty() || sum.terms_.back().symbols != term.symbols))
      sum.terms_.push_back({0, term.symbols});
    int64_t& total = is_constant ? sum.constant_ : sum.terms_.back().coefficient;
    if (__builtin_add_overflow(total, term.coefficient, &total)) return {};
  }
  std::erase_if(sum.terms_, [](const Term& term) { return term.coefficient == 0; });
  return sum.terms_.size() <= kMaxTerms ? sum : Dim();
}

Dim operator+(const Dim& a, const Dim& b) {
  if (!a.is_known_ || !b.is_known_) return {};
  std::vector<Dim::Term> terms = a.AllTerms();
  std::ranges::move(b.AllTerms(), std::back_inserter(terms));
  return Dim::SumOf(std::move(terms));
}

Dim operator*(const Dim& a, const Dim& b) {
  if (!a.is_known_ || !b.is_known_) return {};
  std::vector<Dim::Term> terms;
  const std::vector<Dim::Term> right_terms = b.AllTerms();
  for (const Dim::Term& left : a.AllTerms()) {
    for (const Dim::Term& right : right_terms) {
      Dim::Term& product = terms.emplace_back(left);
      product.symbols.append(right.symbols);
      if (__builtin_mul_overflow(left.coefficient, right.coefficient, &product.coefficient))
        return {};
    }
  }
  return Dim::SumOf(std::move(terms));
}

Dim Dim::DividedExactlyBy(const Dim& divisor) const {
  if (!is_known_ || !divisor.factors()) return {};
  const Term by = divisor.AllTerms()[0];
  std::vector<Term> terms;
  for (const Term& term : AllTerms()) {
    if (term.coefficient % by.coefficient != 0 || !std::ranges::includes(term.symbols, by.symbols))
      return {};
    terms.push_back({term.coefficient / by.coefficient, {}});
    std::ranges::set_difference(term.symbols, by.symbols, std::back_inserter(terms.back().symbols));
  }
  return SumOf(std::move(terms));
}

Dim Dim::Renamed(FunctionRef<int64_t(int64_t)> rename) const {
  if (terms_.empty()) return *this;
  std::vector<Term> terms = AllTerms();
  for (Term& term : terms) {
    for (int64_t& id : term.symbols) id = rename(id);
  }
  return SumOf(std::move(terms));
}

size_t Dim::Hash() const {
  constexpr size_t kPrime = 1'000'003;
  auto hash = static_cast<size_t>(constant_);
  for (const Term& term : terms_) {
    hash = hash * kPrime + term.coefficient;
    for (const int64_t id : term.symbols) hash = hash * kPrime + id;
  }
  return hash;
}

void AppendText(std::string& out, const Dim& dim) {
  std::vector<std::string> summands;
  for (const Dim::Term& term : dim.terms_) {
    std::vector<std::string> factors;
    if (term.coefficient != 1) factors.push_back(StrCat(term.coefficient));
    for (const int64_t id : term.symbols) factors.push_back(StrCat("s", id));
    summands.push_back(StrJoin(factors, "*"));
  }
  if (dim.constant_ != 0 || summands.empty()) summands.push_back(StrCat(dim.constant_));
  out += dim.is_known_ ? StrJoin(summands, "+") : "?";
}

Dims DimsFrom(const PartialShape& shape) {
  Dims dims;
  dims.reserve(shape.dims().size());
  for (const int64_t size : shape.dims()) dims.push_back(size >= 0 ? Dim(size) : Dim());
  return dims;
}

Dim ProductOf(std::span<const Dim> dims) {
  Dim product(1);
  for (const Dim& dim : dims) product = product * dim;
  return product;
}

bool AreSame(std::span<const Dim> a, std::span<const Dim> b) {
  return std::ranges::equal(a, b, &Dim::IsSameAs);
}

}  // namespace runnel
