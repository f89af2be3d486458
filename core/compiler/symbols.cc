#include "core/compiler/symbols.h"

#include <algorithm>

#include "core/compiler/ir.h"

namespace runnel::ir {

void Symbols::AllowAssumptionsAbout(std::span<Value* const> feeds) {
  for (Value* feed : feeds) {
    const Dims dims = DimsOf(*feed);
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      if (const auto symbol = dims[axis].symbol())
        feed_symbols_.push_back({{feed->index, axis}, *symbol});
    }
  }
}

int64_t Symbols::Representative(int64_t symbol) {
  while (IsOfFeed(symbol) && feed_symbols_[symbol].same_as != symbol) {
    int64_t& next = feed_symbols_[symbol].same_as;
    symbol = next = feed_symbols_[next].same_as;  // Halves the path.
  }
  return symbol;
}

bool Symbols::AssumeEqual(const Dim& a, const Dim& b) {
  if (a.IsSameAs(b)) return true;
  const std::optional<int64_t> left = a.symbol();
  const std::optional<int64_t> right = b.symbol();
  if (!left || !right || !IsOfFeed(*left) || !IsOfFeed(*right)) return false;
  const auto [first, second] = std::minmax({Representative(*left), Representative(*right)});
  if (first != second) {
    feed_symbols_[second].same_as = first;
    assumptions_.equal.emplace_back(feed_symbols_[first].axis, feed_symbols_[second].axis);
  }
  return true;
}

bool Symbols::AssumePositive(const Dim& dim) {
  const std::optional<Shape> factors = dim.factors();
  if (!factors || !std::ranges::all_of(*factors, [&](int64_t id) { return IsOfFeed(id); }))
    return false;
  for (const int64_t symbol : *factors) {
    FeedSymbol& feed = feed_symbols_[symbol];
    if (!std::exchange(feed.is_positive, true)) assumptions_.positive.push_back(feed.axis);
  }
  return true;
}

Dims Symbols::DimsOf(Value& value) {
  Dims dims = DimsFrom(value.shape);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis].is_known()) continue;
    value.dims.resize(dims.size());
    if (!value.dims[axis].is_known()) value.dims[axis] = Fresh();
    dims[axis] = value.dims[axis];
  }
  return Current(std::move(dims));
}

void Symbols::Refine(Value& value, Dims dims) {
  if (std::ssize(dims) != value.shape.rank()) return;
  for (int axis = 0; axis < value.shape.rank(); ++axis) {
    const std::optional<int64_t> number = dims[axis].number();
    if (!number) continue;
    if (value.shape.dim(axis) < 0 && *number >= 0) value.shape.dims()[axis] = *number;
    dims[axis] = {};
  }
  value.dims = value.shape.IsFullyKnown() ? Dims() : std::move(dims);
}

Dims Symbols::Current(Dims dims) {
  if (assumptions_.equal.empty()) return dims;
  for (Dim& dim : dims) dim = dim.Renamed([&](int64_t symbol) { return Representative(symbol); });
  return dims;
}

}  // namespace runnel::ir
