// The dimensions of a tensor, fully or partly known.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <utility>

#include "core/base/status.h"

namespace runnel {

inline constexpr int kMaxRank = 254;

// A short vector of int64_t that needs no heap up to rank 6; it serves for axes and strides too.
// It holds any values: sizes are validated when a Tensor is made.
class Shape {
 public:
  using value_type = int64_t;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) { append(dims); }
  explicit Shape(std::span<const int64_t> dims) { append(dims); }
  static Shape Filled(int rank, int64_t value);

  Shape(const Shape& other) { *this = other; }
  Shape(Shape&& other) noexcept { *this = std::move(other); }
  Shape& operator=(const Shape& other) {
    if (on_heap() || other.on_heap()) [[unlikely]] {
      AssignLong(other);
    } else {
      rank_ = other.rank_;
      storage_ = other.storage_;
    }
    return *this;
  }
  Shape& operator=(Shape&& other) noexcept {
    if (on_heap() || other.on_heap()) [[unlikely]] {
      Swap(other);
    } else {
      rank_ = other.rank_;
      storage_ = other.storage_;
    }
    return *this;
  }
  ~Shape() {
    if (on_heap()) [[unlikely]]
      FreeHeap();
  }

  int rank() const { return rank_; }
  size_t size() const { return rank_; }
  bool empty() const { return rank_ == 0; }
  const int64_t* data() const { return on_heap() ? storage_.heap : storage_.local; }
  int64_t* data() { return on_heap() ? storage_.heap : storage_.local; }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + rank_; }
  int64_t* begin() { return data(); }
  int64_t* end() { return data() + rank_; }
  int64_t operator[](int64_t axis) const { return data()[axis]; }
  int64_t& operator[](int64_t axis) { return data()[axis]; }
  int64_t back() const { return data()[rank_ - 1]; }
  int64_t& back() { return data()[rank_ - 1]; }

  void push_back(int64_t dim) {
    if (rank_ == capacity_) [[unlikely]]
      Grow();
    data()[rank_++] = dim;
  }
  void pop_back() { --rank_; }
  void clear() { rank_ = 0; }
  void append(std::span<const int64_t> dims) {
    for (const int64_t dim : dims) push_back(dim);
  }
  void insert(int axis, int64_t dim);
  void erase(int axis);

  // The dimensions of axes [from, to), and their product. Products saturate instead of overflowing.
  Shape Slice(int from, int to) const { return Shape(std::span(begin() + from, begin() + to)); }
  Shape Slice(int from) const { return Slice(from, rank_); }
  int64_t Product(int from, int to) const;
  int64_t Product(int from) const { return Product(from, rank_); }
  int64_t num_elements() const { return Product(0, rank_); }
  // Row-major strides, in elements.
  Shape Strides() const;

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.rank_ != b.rank_) return false;
    for (int i = 0; i < a.rank_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  static constexpr int kLocalRank = 6;

  bool on_heap() const { return capacity_ != kLocalRank; }
  void Grow();
  void AssignLong(const Shape& other);
  void Swap(Shape& other) noexcept;
  void FreeHeap() noexcept;

  int32_t rank_ = 0;
  int32_t capacity_ = kLocalRank;
  union Storage {
    int64_t local[kLocalRank];
    int64_t* heap;
  } storage_ = {};
};

inline constexpr int64_t kUnknownDim = -1;

// What is known of a shape before a run: nothing, or the rank and some dimensions.
class PartialShape {
 public:
  // Unknown rank. Note that `{}` means this too; a scalar is Scalar().
  PartialShape() = default;
  // A negative dimension is unknown.
  PartialShape(Shape dims) : dims_(std::move(dims)), has_rank_(true) {}
  PartialShape(std::initializer_list<int64_t> dims) : dims_(dims), has_rank_(true) {}
  static PartialShape Scalar() { return Shape(); }
  static PartialShape OfRank(int rank) { return Shape::Filled(rank, kUnknownDim); }

  bool has_rank() const { return has_rank_; }
  // -1 if unknown.
  int rank() const { return has_rank_ ? dims_.rank() : -1; }
  // Empty if the rank is unknown.
  const Shape& dims() const { return dims_; }
  Shape& dims() { return dims_; }
  // A negative axis counts from the end. Unknown if the rank is, or if there is no such axis.
  int64_t dim(int64_t axis) const {
    if (axis < 0) axis += dims_.rank();
    return axis >= 0 && axis < dims_.rank() ? dims_[axis] : kUnknownDim;
  }
  bool IsFullyKnown() const;
  // kUnknownDim unless all dimensions are known.
  int64_t num_elements() const { return IsFullyKnown() ? dims_.num_elements() : kUnknownDim; }

  // Whether some shape fits both descriptions.
  bool IsCompatibleWith(const PartialShape& other) const;
  bool Admits(const Shape& shape) const;

  // Equal as descriptions: unknown equals unknown.
  bool operator==(const PartialShape&) const = default;

 private:
  Shape dims_;
  bool has_rank_ = false;
};

// All that either knows; INVALID_ARGUMENT if they disagree.
StatusOr<int64_t> MergeDims(int64_t a, int64_t b);
StatusOr<PartialShape> MergeShapes(const PartialShape& a, const PartialShape& b);
// Only what both agree on.
PartialShape CommonShape(const PartialShape& a, const PartialShape& b);
// The dimensions of `a`, then of `b`.
PartialShape ConcatShapes(const PartialShape& a, const PartialShape& b);
// NumPy's broadcasting; INVALID_ARGUMENT if the shapes do not fit.
StatusOr<PartialShape> BroadcastShapes(const PartialShape& a, const PartialShape& b);

// Saturating arithmetic in which an unknown operand gives an unknown result (but 0 * ? is 0).
int64_t AddDims(int64_t a, int64_t b);
int64_t MultiplyDims(int64_t a, int64_t b);

// Maps an axis in [-rank, rank) to [0, rank); INVALID_ARGUMENT otherwise.
StatusOr<int> CanonicalAxis(int64_t axis, int rank);

// "[2,3]"; for a partial shape "[?,3]" or "<unknown>".
void AppendText(std::string& out, const Shape& shape);
void AppendText(std::string& out, const PartialShape& shape);

}  // namespace runnel
