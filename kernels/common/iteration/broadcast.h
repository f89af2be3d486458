// Walks tensors that broadcast to one shape, in blocks small enough for the L1 cache.
#pragma once

#include <cstdint>
#include <span>

#include "core/base/function_ref.h"
#include "core/tensor/tensor.h"

namespace runnel::math {

using Operands = std::span<const Tensor* const>;

// Writes `count` copies of a plain element of `size` bytes.
void FillElements(const void* element, size_t size, int64_t count, char* to);

// Widens `shape` so that `other` broadcasts to it. False if the two do not fit.
bool BroadcastInto(Shape& shape, const Shape& other);

// The shape to which all operands broadcast, or INVALID_ARGUMENT.
StatusOr<Shape> BroadcastShapeOf(Operands operands);

// Memory for one thread's blocks: on the stack when that is enough.
class Scratch {
 public:
  explicit Scratch(int64_t size) {
    if (size > kLocalSize) large_.Reallocate(DType::kUInt8, {size});
  }
  char* data() { return large_.has_value() ? large_.bytes() : local_; }

 private:
  static constexpr int64_t kLocalSize = 8192;

  alignas(kBufferAlignment) char local_[kLocalSize];
  Tensor large_;
};

// Cuts the result into runs of consecutive elements, and shows each operand as a plain array for
// each run. So the loops on top need to know nothing of broadcasting. An operand that repeats
// within a block is spelled out in scratch memory, once for as long as it stays the same.
class BlockWalk {
 public:
  static constexpr int kMaxOperands = 32;
  static constexpr int64_t kBlockSize = 512;

  // blocks[i] holds operand i's values for the `count` results from the flat index `offset` on.
  using Visitor = FunctionRef<void(const void* const* blocks, int64_t offset, int64_t count)>;

  // The operands must broadcast to `shape`, which is not empty, and outlive the walk.
  BlockWalk(const Shape& shape, Operands operands);

  int64_t num_blocks() const { return num_blocks_; }
  // No block has more elements than this, nor than kBlockSize.
  int64_t block_size() const { return chunk_ * inner_size_; }

  // Visits blocks [begin, end) in order. Threads may do so at once.
  void Visit(int64_t begin, int64_t end, Visitor visit) const;

 private:
  bool Repeats(int operand, int axis) const { return ((repeaters_[axis] >> operand) & 1) != 0; }
  void MergeAxes(const Shape& shape);
  // How many bytes an operand advances along an axis.
  int64_t Step(int operand, int axis) const;
  // Writes out `extent` steps along `axis`, advancing both pointers.
  void SpellOut(int operand, int axis, int64_t extent, const char*& from, char*& to) const;

  Operands operands_;
  // The result's axes, merged where all operands allow, and for each a bit for every operand that
  // repeats along it.
  Shape dims_;
  Shape repeaters_;
  // A block is `chunk_` steps along `cut_axis_`, each of `inner_size_` elements.
  int cut_axis_ = 0;
  int64_t chunk_ = 1;
  int64_t inner_size_ = 1;
  int64_t num_blocks_ = 1;
  int64_t spelled_out_ = 0;  // A bit for each operand that repeats within a block.
};

}  // namespace runnel::math
