// A copy is reduced to its fewest axes, and then done plane by plane.
#include "kernels/common/movement/strided_copy.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/base/arithmetic.h"
#include "kernels/common/device/device_routines.h"
#include "kernels/common/movement/run_copier.h"
#include "kernels/simd/movement/loops.h"

namespace runnel {
namespace {

constexpr int64_t kCacheLineBytes = 64;
constexpr int64_t kWord = 4;
// Only axes longer than 1 are kept, and their product fits in an int64_t.
constexpr int kMaxAxes = 64;

// One loop of a copy. Steps are in bytes.
struct Axis {
  int64_t count;
  int64_t from_step;
  int64_t to_step;
};
constexpr Axis kSingleStep = {1, 0, 0};

// The two innermost loops of a copy. Each step moves `run` adjacent elements.
struct Plane {
  DType type;
  int64_t run;
  Axis rows;
  Axis columns;
};
using PlaneCopier = void (*)(const Plane& plane, const char* from, char* to);

// The axes are passed by value, or else each store of bytes would make the compiler reload them.
template <typename Copier>
void CopyRuns(Copier copy, Axis rows, Axis columns, const char* from, char* to) {
  for (int64_t row = 0; row < rows.count; ++row) {
    const char* from_row = from + row * rows.from_step;
    char* to_row = to + row * rows.to_step;
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns.count; ++column) {
      copy(from_row + column * columns.from_step, to_row + column * columns.to_step);
    }
  }
}

const simd::MovementLoops& Loops() { return simd::Loops<simd::MovementLoops>(); }

// Whether the rows are long, contiguous in the target, and take every few words of the source.
bool PicksWords(const Plane& plane) {
  const auto [count, from_step, to_step] = plane.columns;
  return count >= 32 && to_step == kWord && plane.run * ElementSize(plane.type) == kWord &&
         from_step % kWord == 0 && from_step > kWord &&
         from_step <= kWord * simd::MovementLoops::kMaxStride;
}

void CopyPlane(const Plane& plane, const char* from, char* to) {
  const auto& [type, run, rows, columns] = plane;
  if (!PicksWords(plane)) {
    return WithRunCopier(type, run,
                         [&](auto copy) { CopyRuns(copy, plane.rows, plane.columns, from, to); });
  }
  const int64_t stride = columns.from_step / kWord;
  const int64_t together = rows.from_step == kWord && rows.count <= stride ? rows.count : 1;
  for (int64_t row = 0; row < rows.count; row += together) {
    void* targets[simd::MovementLoops::kMaxStride];
    for (int64_t j = 0; j < together; ++j) targets[j] = to + (row + j) * rows.to_step;
    Loops().pick_words[stride - 2](from + row * rows.from_step, columns.count,
                                   std::span(targets, together));
  }
}

// Each row of the target is contiguous and repeats one run, whose size is a power of two.
void FillPlane(const Plane& plane, const char* from, char* to) {
  const auto& [type, run, rows, columns] = plane;
  const auto repeat = Loops().repeat[std::countr_zero(static_cast<uint64_t>(columns.to_step))];
  if (rows.from_step == columns.to_step && rows.to_step == columns.count * columns.to_step) {
    return repeat(from, rows.count, columns.count, to);
  }
  for (int64_t row = 0; row < rows.count; ++row) {
    repeat(from + row * rows.from_step, 1, columns.count, to + row * rows.to_step);
  }
}

// Copies a part of a plane, along its longer side.
void CopyTile(Plane plane, int64_t row, int64_t rows, int64_t column, int64_t columns,
              const char* from, char* to) {
  if (rows == 0 || columns == 0) return;
  from += row * plane.rows.from_step + column * plane.columns.from_step;
  to += row * plane.rows.to_step + column * plane.columns.to_step;
  plane.rows.count = rows;
  plane.columns.count = columns;
  if (columns < 8 && rows > columns) std::swap(plane.rows, plane.columns);
  CopyPlane(plane, from, to);
}

// Goes tile by tile, so that each cache line on either side is used up before it is evicted.
void TransposePlane(const Plane& plane, const char* from, char* to) {
  constexpr int64_t kTileSide = 32;
  const int64_t rows = plane.rows.count;
  const int64_t columns = plane.columns.count;
  // A narrow plane gets tiles that are longer the other way.
  const int64_t tile_rows = kTileSide * kTileSide / std::min(columns, kTileSide);
  const int64_t tile_columns = kTileSide * kTileSide / std::min(rows, kTileSide);
  for (int64_t row = 0; row < rows; row += tile_rows) {
    for (int64_t column = 0; column < columns; column += tile_columns) {
      CopyTile(plane, row, std::min(tile_rows, rows - row), column,
               std::min(tile_columns, columns - column), from, to);
    }
  }
}

// Transposes 4 x 4 words of 4 bytes in registers.
inline void TransposeQuad(const char* from, int64_t from_step, char* to, int64_t to_step) {
  using Quad [[gnu::vector_size(16)]] = uint32_t;
  const auto load = [&](int i) {
    Quad quad;
    std::memcpy(&quad, from + i * from_step, sizeof(quad));
    return quad;
  };
  const auto store = [&](int i, Quad quad) { std::memcpy(to + i * to_step, &quad, sizeof(quad)); };
  const Quad low01 = __builtin_shufflevector(load(0), load(1), 0, 4, 1, 5);
  const Quad high01 = __builtin_shufflevector(load(0), load(1), 2, 6, 3, 7);
  const Quad low23 = __builtin_shufflevector(load(2), load(3), 0, 4, 1, 5);
  const Quad high23 = __builtin_shufflevector(load(2), load(3), 2, 6, 3, 7);
  store(0, __builtin_shufflevector(low01, low23, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(low01, low23, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(high01, high23, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(high01, high23, 2, 3, 6, 7));
}

// TransposePlane for 4-byte runs that are adjacent down the source's columns and along the target's
// rows.
void TransposeWords(const Plane& plane, const char* from, char* to) {
  constexpr int64_t kTileRows = 64;
  constexpr int64_t kTileColumns = 32;
  const int64_t from_step = plane.columns.from_step;
  const int64_t to_step = plane.rows.to_step;
  const int64_t rows = plane.rows.count / 4 * 4;
  const int64_t columns = plane.columns.count / 4 * 4;
  for (int64_t top = 0; top < rows; top += kTileRows) {
    const int64_t bottom = std::min(top + kTileRows, rows);
    for (int64_t left = 0; left < columns; left += kTileColumns) {
      const int64_t right = std::min(left + kTileColumns, columns);
      for (int64_t row = top; row < bottom; row += 4) {
        for (int64_t column = left; column < right; column += 4) {
          TransposeQuad(from + column * from_step + row * 4, from_step,
                        to + row * to_step + column * 4, to_step);
        }
      }
    }
    CopyTile(plane, top, bottom - top, columns, plane.columns.count - columns, from, to);
  }
  CopyTile(plane, rows, plane.rows.count - rows, 0, plane.columns.count, from, to);
}

// Columns that lie a multiple of a large power of two apart compete for a few cache sets. So each
// tile of the source, whose columns are contiguous, first moves to a compact buffer.
template <PlaneCopier kTranspose>
void TransposeThroughBuffer(const Plane& plane, const char* from, char* to) {
  constexpr int64_t kColumnBytes = 192;
  constexpr int64_t kTileColumns = 64;
  alignas(kCacheLineBytes) char buffer[kTileColumns * kColumnBytes];
  const auto& [type, run, rows, columns] = plane;
  const int64_t tile_rows = kColumnBytes / rows.from_step;
  Plane tile = plane;
  tile.columns.from_step = kColumnBytes;
  for (int64_t row = 0; row < rows.count; row += tile_rows) {
    tile.rows.count = std::min(tile_rows, rows.count - row);
    for (int64_t column = 0; column < columns.count; column += kTileColumns) {
      tile.columns.count = std::min(kTileColumns, columns.count - column);
      CopyRuns(LongCopier{tile.rows.count * rows.from_step}, kSingleStep,
               {tile.columns.count, columns.from_step, kColumnBytes},
               from + row * rows.from_step + column * columns.from_step, buffer);
      kTranspose(tile, buffer, to + row * rows.to_step + column * columns.to_step);
    }
  }
}

PlaneCopier ChooseCopier(const Plane& plane, int64_t run_bytes) {
  const auto& [type, run, rows, columns] = plane;
  if (!IsPlain(type) || run_bytes >= kCacheLineBytes) return CopyPlane;
  const bool writes_in_order = columns.to_step == run_bytes;
  if (writes_in_order && columns.from_step == 0 && run_bytes <= 16 &&
      std::has_single_bit(static_cast<uint64_t>(run_bytes))) {
    const bool is_dense = rows.from_step == run_bytes && rows.to_step == columns.count * run_bytes;
    if (is_dense || columns.count >= 8) return FillPlane;
  }
  if (rows.count < 2 || rows.count * columns.count <= 32) return CopyPlane;
  if (rows.from_step != run_bytes) return columns.count < 8 ? TransposePlane : CopyPlane;
  if (PicksWords(plane) && rows.count * kWord <= columns.from_step) return CopyPlane;
  const bool has_quads = rows.count >= 4 && columns.count >= 4;
  const bool columns_collide = columns.from_step % 1024 == 0 && columns.count > 8;
  if (run_bytes == 4 && writes_in_order && has_quads) {
    return columns_collide ? TransposeThroughBuffer<TransposeWords> : TransposeWords;
  }
  return columns_collide ? TransposeThroughBuffer<TransposePlane> : TransposePlane;
}

// The loops of a copy, outermost first.
class LoopNest {
 public:
  explicit LoopNest(DType type) : type_(type), element_size_(ElementSize(type)) {}

  // Adds an inner loop, or lengthens the last one if this continues it. Strides are in elements.
  void Add(int64_t count, int64_t from_stride, int64_t to_stride) {
    if (count == 1) return;
    num_elements_ *= count;
    const Axis axis = {count, from_stride * element_size_, to_stride * element_size_};
    if (rank_ > 0) {
      Axis& outer = axes_[rank_ - 1];
      if (outer.from_step == axis.from_step * count && outer.to_step == axis.to_step * count) {
        outer = {outer.count * count, axis.from_step, axis.to_step};
        return;
      }
    }
    axes_[rank_++] = axis;
  }

  // Can be called once.
  void Run(const Tensor& from, int64_t from_offset, Tensor& to, int64_t to_offset,
           ThreadPool& threads) {
    const char* source = from.bytes() + from_offset * element_size_;
    char* target = to.bytes() + to_offset * element_size_;
    if (!threads.WorthSharing(num_elements_, CopyCost(type_))) return RunAlone(source, target);

    const int shared = AxisToShare(threads.num_threads());
    const Axis axis = axes_[shared];
    const int64_t step_elements = num_elements_ / axis.count;
    threads.ParallelFor(axis.count, CopyCost(type_) * static_cast<double>(step_elements),
                        [&](int64_t begin, int64_t end) {
                          LoopNest part = *this;
                          part.axes_[shared].count = end - begin;
                          part.RunAlone(source + begin * axis.from_step,
                                        target + begin * axis.to_step);
                        });
  }

 private:
  // The outermost axis that is long enough to divide evenly, or else the longest.
  int AxisToShare(int num_threads) const {
    int longest = 0;
    for (int i = 0; i < rank_; ++i) {
      if (axes_[i].count >= int64_t{8} * num_threads) return i;
      if (axes_[i].count > axes_[longest].count) longest = i;
    }
    return longest;
  }

  Axis Pop() { return rank_ > 0 ? axes_[--rank_] : kSingleStep; }

  void RunAlone(const char* from, char* to) {
    const bool has_run = rank_ > 0 && axes_[rank_ - 1].from_step == element_size_ &&
                         axes_[rank_ - 1].to_step == element_size_;
    const int64_t run = has_run ? Pop().count : 1;
    if (rank_ == 0) return CopyElements(type_, from, to, run);

    const int64_t run_bytes = run * element_size_;
    const Axis columns = Pop();
    if (run_bytes < kCacheLineBytes) {
      // The axis along which the source is contiguous joins the plane.
      Axis* const end = axes_ + rank_;
      Axis* const contiguous =
          std::find_if(axes_, end, [&](const Axis& axis) { return axis.from_step == run_bytes; });
      if (contiguous != end) std::rotate(contiguous, contiguous + 1, end);
    }
    const Plane plane = {type_, run, Pop(), columns};
    CopyPlanes(0, ChooseCopier(plane, run_bytes), plane, from, to);
  }

  void CopyPlanes(int depth, PlaneCopier copy, const Plane& plane, const char* from,
                  char* to) const {
    if (depth == rank_) return copy(plane, from, to);
    const Axis axis = axes_[depth];
    for (int64_t i = 0; i < axis.count; ++i) {
      CopyPlanes(depth + 1, copy, plane, from + i * axis.from_step, to + i * axis.to_step);
    }
  }

  DType type_;
  int64_t element_size_;
  int64_t num_elements_ = 1;
  int rank_ = 0;
  Axis axes_[kMaxAxes];
};

bool IsEmpty(const Shape& extent) { return std::ranges::find(extent, 0) != extent.end(); }

bool IsContiguous(const Layout& layout, const Shape& extent) {
  int64_t dense_stride = 1;
  for (int i = extent.rank() - 1; i >= 0; --i) {
    if (extent[i] != 1 && layout.strides[i] != dense_stride) return false;
    dense_stride = SaturatingMul(dense_stride, extent[i]);
  }
  return true;
}

}  // namespace

Layout Layout::At(const Shape& shape, const Shape& corner) {
  Layout layout = Dense(shape);
  for (int i = 0; i < shape.rank(); ++i) {
    layout.offset = SaturatingAdd(layout.offset, corner[i] * layout.strides[i]);
  }
  return layout;
}

Layout Layout::Broadcast(const Shape& shape, int rank) {
  Layout layout = {0, Shape::Filled(rank, 0)};
  int64_t stride = 1;
  for (int back = 1; back <= std::min(rank, shape.rank()); ++back) {
    const int64_t dim = shape[shape.rank() - back];
    if (dim != 1) layout.strides[rank - back] = stride;
    stride *= dim;
  }
  return layout;
}

void CopyBox(const Shape& extent, const Tensor& from, const Layout& source, Tensor& to,
             const Layout& target, ThreadPool& threads) {
  if (IsEmpty(extent)) return;
  if (to.memory() != nullptr) return gpu::CopyBox(extent, from, source, to, target);
  LoopNest loops(from.dtype());
  for (int i = 0; i < extent.rank(); ++i)
    loops.Add(extent[i], source.strides[i], target.strides[i]);
  loops.Run(from, source.offset, to, target.offset, threads);
}

void CopyRows(int64_t rows, int64_t columns, const Tensor& from, RowLayout source, Tensor& to,
              RowLayout target, ThreadPool& threads) {
  if (rows == 0 || columns == 0) return;
  if (to.memory() != nullptr) {
    return gpu::CopyBox({rows, columns}, from, {source.offset, {source.stride, 1}}, to,
                        {target.offset, {target.stride, 1}});
  }
  if (rows == 1 && !threads.WorthSharing(columns, CopyCost(from.dtype()))) {
    return CopyElements(from, source.offset, to, target.offset, columns);
  }
  LoopNest loops(from.dtype());
  loops.Add(rows, source.stride, target.stride);
  loops.Add(columns, 1, 1);
  loops.Run(from, source.offset, to, target.offset, threads);
}

void ForEachBandOfRows(const Tensor& whole, int64_t rows, ThreadPool& threads,
                       FunctionRef<void(int64_t first, int64_t count)> copy) {
  constexpr int64_t kBandBytes = int64_t{16} * 1024;
  constexpr int64_t kMaxRowBytes = 2048;
  constexpr int64_t kMinHeight = 64;
  const auto bytes = static_cast<int64_t>(whole.num_elements() * ElementSize(whole.dtype()));
  if (whole.memory() != nullptr || bytes <= 2 * kBandBytes || bytes / rows > kMaxRowBytes)
    return copy(0, rows);
  const int64_t height = std::max(kMinHeight, kBandBytes / (bytes / rows));
  const int64_t width = whole.num_elements() / rows;
  const double cost = CopyCost(whole.dtype()) * static_cast<double>(width);
  threads.ParallelFor(rows, cost, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += height) copy(begin, std::min(height, end - begin));
  });
}

void FillWith(const Tensor& value, Tensor& to, ThreadPool& threads) {
  if (to.num_elements() == 0) return;
  if (to.memory() != nullptr)
    return gpu::CopyBox({to.num_elements()}, value, {0, {0}}, to, {0, {1}});
  LoopNest loops(to.dtype());
  loops.Add(to.num_elements(), 0, 1);
  loops.Run(value, 0, to, 0, threads);
}

Tensor BoxOf(const Tensor& from, const Layout& source, const Shape& extent, ThreadPool& threads) {
  if (!IsEmpty(extent) && IsContiguous(source, extent)) return from.View(source.offset, extent);
  Tensor box = Tensor::In(from.memory(), from.dtype(), extent);
  CopyBox(extent, from, source, box, Layout::Dense(extent), threads);
  return box;
}

Tensor Transposed(const Tensor& tensor, const Shape& permutation, ThreadPool& threads) {
  const Shape strides = tensor.shape().Strides();
  Shape extent;
  Layout source;
  for (const int64_t axis : permutation) {
    extent.push_back(tensor.shape()[axis]);
    source.strides.push_back(strides[axis]);
  }
  return BoxOf(tensor, source, extent, threads);
}

Tensor Padded(const Tensor& tensor, const Shape& corner, const Shape& shape, const Tensor& value,
              ThreadPool& threads) {
  if (shape == tensor.shape()) return tensor;
  Tensor padded = Tensor::In(tensor.memory(), tensor.dtype(), shape);
  if (padded.num_elements() == 0) return padded;

  // Each axis in turn loses its two margins, until the box is what `tensor` fills.
  const Layout repeated = {0, Shape::Filled(shape.rank(), 0)};
  Layout box = Layout::Dense(shape);
  Shape extent = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t size = tensor.dim(axis);
    if (size == shape[axis]) continue;
    extent[axis] = corner[axis];
    CopyBox(extent, value, repeated, padded, box, threads);
    box.offset += corner[axis] * box.strides[axis];
    extent[axis] = shape[axis] - corner[axis] - size;
    CopyBox(extent, value, repeated, padded, {box.offset + size * box.strides[axis], box.strides},
            threads);
    extent[axis] = size;
    if (size == 0) return padded;
  }
  CopyBox(extent, tensor, Layout::Dense(extent), padded, box, threads);
  return padded;
}

}  // namespace runnel
