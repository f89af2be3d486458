// The order that a graph's edges demand, kept beside the one order that the compiler chose.
#pragma once

#include <span>
#include <vector>

namespace runnel::ir {

// A point stands for one node of a graph, or of an inlined call. Points are numbered as they are
// made, and each follows some earlier ones.
class Precedence {
 public:
  static constexpr int kNone = -1;

  // Makes the next point follow `point`, unless that is kNone.
  void Follow(int point) {
    if (point != kNone) earlier_.push_back(point);
  }
  int NewPoint() {
    starts_.push_back(earlier_.size());
    return static_cast<int>(starts_.size()) - 2;
  }

  std::span<const int> EarlierThan(int point) const {
    return std::span(earlier_).subspan(starts_[point], starts_[point + 1] - starts_[point]);
  }

 private:
  std::vector<int> earlier_;
  std::vector<size_t> starts_ = {0};  // In `earlier_`, for each point and for the next.
};

}  // namespace runnel::ir
