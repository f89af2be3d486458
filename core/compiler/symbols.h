// Names for the dimensions that are open, so that the compiler can tell when two are equal.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/compiler/program.h"
#include "core/graph/dim.h"

namespace runnel::ir {

struct Value;

// A symbol stands for the size of one axis of the value that it was made for. Inside a loop, that
// is the size in the current iteration. What is known of a value holds once it has been computed
// without an error.
class Symbols {
 public:
  // Gives the open dimensions of the feeds the first symbols. From then on, the two methods that
  // assume may succeed, and the program must be run only on feeds that bear them out.
  void AllowAssumptionsAbout(std::span<Value* const> feeds);
  // Whether the two are equal, if need be by assuming that two dimensions of feeds are.
  bool AssumeEqual(const Dim& a, const Dim& b);
  // Whether `dim` is a positive product, if need be by assuming that feeds are not empty.
  bool AssumePositive(const Dim& dim);
  const FeedAssumptions& assumptions() const { return assumptions_; }

  Dim Fresh() { return Dim::Symbol(num_symbols_++); }
  // One for each axis, and all known: an open dimension that has no name yet gets a fresh symbol.
  Dims DimsOf(Value& value);
  // Adds to what the value's shape says. Ignored unless `dims` has an entry for each axis.
  static void Refine(Value& value, Dims dims);
  // With one symbol for all those that are assumed to be equal.
  Dims Current(Dims dims);

 private:
  struct FeedSymbol {
    FeedAxis axis;
    int64_t same_as;  // An earlier symbol, or its own number.
    bool is_positive = false;
  };

  bool IsOfFeed(int64_t symbol) const { return symbol < std::ssize(feed_symbols_); }
  int64_t Representative(int64_t symbol);

  int64_t num_symbols_ = 0;
  std::vector<FeedSymbol> feed_symbols_;
  FeedAssumptions assumptions_;
};

}  // namespace runnel::ir
