#include "core/tensor/shape.h"

#include "core/base/arithmetic.h"

namespace runnel {
namespace {

bool DimsAgree(int64_t a, int64_t b) { return a == b || a < 0 || b < 0; }

}  // namespace

Shape Shape::Filled(int rank, int64_t value) {
  Shape shape;
  for (int i = 0; i < rank; ++i) shape.push_back(value);
  return shape;
}

void Shape::insert(int axis, int64_t dim) {
  push_back(dim);
  std::rotate(begin() + axis, end() - 1, end());
}

void Shape::erase(int axis) {
  std::copy(begin() + axis + 1, end(), begin() + axis);
  pop_back();
}

int64_t Shape::Product(int from, int to) const {
  int64_t product = 1;
  for (int i = from; i < to; ++i) product = SaturatingMul(product, (*this)[i]);
  return product;
}

Shape Shape::Strides() const {
  Shape strides = *this;
  int64_t stride = 1;
  for (int i = rank_ - 1; i >= 0; --i) {
    strides[i] = stride;
    stride = SaturatingMul(stride, (*this)[i]);
  }
  return strides;
}

void Shape::Grow() {
  if (capacity_ > INT32_MAX / 2) throw std::bad_alloc();
  auto* larger = new int64_t[2 * static_cast<size_t>(capacity_)];
  std::ranges::copy(*this, larger);
  if (on_heap()) FreeHeap();
  storage_.heap = larger;
  capacity_ *= 2;
}

void Shape::AssignLong(const Shape& other) {
  Shape copy;
  copy.append(other);
  Swap(copy);
}

void Shape::Swap(Shape& other) noexcept {
  std::swap(rank_, other.rank_);
  std::swap(capacity_, other.capacity_);
  std::swap(storage_, other.storage_);
}

void Shape::FreeHeap() noexcept { delete[] storage_.heap; }

bool PartialShape::IsFullyKnown() const {
  return has_rank_ && std::ranges::all_of(dims_, [](int64_t dim) { return dim >= 0; });
}

bool PartialShape::IsCompatibleWith(const PartialShape& other) const {
  return !other.has_rank_ || Admits(other.dims_);
}

bool PartialShape::Admits(const Shape& shape) const {
  return !has_rank_ || std::ranges::equal(dims_, shape, DimsAgree);
}

StatusOr<int64_t> MergeDims(int64_t a, int64_t b) {
  RN_REQUIRE(DimsAgree(a, b), "dimensions must be equal, but are ", a, " and ", b);
  return std::max(a, b);
}

StatusOr<PartialShape> MergeShapes(const PartialShape& a, const PartialShape& b) {
  RN_REQUIRE(a.IsCompatibleWith(b), "shapes must be equal, but are ", a, " and ", b);
  if (!a.has_rank()) return b;
  PartialShape merged = a;
  for (int i = 0; i < b.rank(); ++i) merged.dims()[i] = std::max(a.dim(i), b.dim(i));
  return merged;
}

PartialShape CommonShape(const PartialShape& a, const PartialShape& b) {
  if (a.rank() != b.rank()) return {};
  PartialShape common = a;
  for (int i = 0; i < a.rank(); ++i) {
    if (a.dim(i) != b.dim(i)) common.dims()[i] = kUnknownDim;
  }
  return common;
}

PartialShape ConcatShapes(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank()) return {};
  PartialShape both = a;
  both.dims().append(b.dims());
  return both;
}

StatusOr<PartialShape> BroadcastShapes(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank()) return PartialShape();
  const int rank = std::max(a.rank(), b.rank());
  Shape result = Shape::Filled(rank, 1);
  for (int from_end = 1; from_end <= rank; ++from_end) {
    const int64_t x = from_end <= a.rank() ? a.dim(-from_end) : 1;
    const int64_t y = from_end <= b.rank() ? b.dim(-from_end) : 1;
    RN_REQUIRE(x == 1 || y == 1 || DimsAgree(x, y), "Incompatible shapes: ", a, " vs. ", b);
    result[rank - from_end] = x == 1 ? y : (y == 1 ? x : std::max(x, y));
  }
  return PartialShape(std::move(result));
}

int64_t AddDims(int64_t a, int64_t b) { return a < 0 || b < 0 ? kUnknownDim : SaturatingAdd(a, b); }

int64_t MultiplyDims(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  return a < 0 || b < 0 ? kUnknownDim : SaturatingMul(a, b);
}

StatusOr<int> CanonicalAxis(int64_t axis, int rank) {
  RN_REQUIRE(axis >= -rank && axis < rank, "axis ", axis, " is outside [", -rank, ", ", rank, ")");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

void AppendText(std::string& out, const Shape& shape) {
  out += StrCat("[", StrJoin(shape, ","), "]");
}

void AppendText(std::string& out, const PartialShape& shape) {
  if (!shape.has_rank()) {
    out += "<unknown>";
    return;
  }
  out += '[';
  for (int i = 0; i < shape.rank(); ++i) {
    if (i > 0) out += ',';
    out += shape.dim(i) < 0 ? "?" : StrCat(shape.dim(i));
  }
  out += ']';
}

}  // namespace runnel
