// Merges the axes of a broadcast, cuts it into blocks, and spells out the operands that repeat.
#include "kernels/common/iteration/broadcast.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "core/base/arithmetic.h"
#include "kernels/simd/movement/loops.h"

namespace runnel::math {
namespace {

// Writes each of `count` plain elements of `size` bytes `times` times.
void RepeatElements(const void* elements, size_t size, int64_t count, int64_t times, char* to) {
  simd::Loops<simd::MovementLoops>().repeat[std::countr_zero(size)](elements, count, times, to);
}

}  // namespace

void FillElements(const void* element, size_t size, int64_t count, char* to) {
  RepeatElements(element, size, 1, count, to);
}

bool BroadcastInto(Shape& shape, const Shape& other) {
  while (shape.rank() < other.rank()) shape.insert(0, 1);
  int64_t* dim = shape.end() - other.rank();
  for (const int64_t other_dim : other) {
    if (*dim == 1) *dim = other_dim;
    if (other_dim != 1 && other_dim != *dim) return false;
    ++dim;
  }
  return true;
}

StatusOr<Shape> BroadcastShapeOf(Operands operands) {
  Shape shape = operands[0]->shape();
  for (const Tensor* operand : operands.subspan(1)) {
    const Shape before = shape;
    RN_REQUIRE(BroadcastInto(shape, operand->shape()), "Incompatible shapes: ", before, " vs. ",
               operand->shape());
  }
  return shape;
}

BlockWalk::BlockWalk(const Shape& shape, Operands operands) : operands_(operands) {
  MergeAxes(shape);
  // Each copy of a string takes memory of its own, so their blocks are shorter.
  const bool all_plain =
      std::ranges::all_of(operands, [](const Tensor* tensor) { return IsPlain(tensor->dtype()); });
  const int64_t limit = all_plain ? kBlockSize : 32;

  cut_axis_ = dims_.rank() - 1;
  while (cut_axis_ > 0 && inner_size_ * dims_[cut_axis_] <= limit) {
    inner_size_ *= dims_[cut_axis_];
    spelled_out_ |= repeaters_[cut_axis_--];
  }
  chunk_ = dims_[cut_axis_];
  if (chunk_ * inner_size_ > limit) {
    constexpr int64_t kWidestVector = 16;
    chunk_ = limit / inner_size_;
    if (chunk_ > kWidestVector) chunk_ -= chunk_ % kWidestVector;
    num_blocks_ = CeilDiv(dims_[cut_axis_], chunk_);
  }
  if (chunk_ > 1) spelled_out_ |= repeaters_[cut_axis_];
  for (int axis = 0; axis < cut_axis_; ++axis) num_blocks_ *= dims_[axis];
}

void BlockWalk::MergeAxes(const Shape& shape) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    int64_t repeaters = 0;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const int own_axis = axis - shape.rank() + operands_[i]->rank();
      if (own_axis < 0 || operands_[i]->shape()[own_axis] == 1) repeaters |= int64_t{1} << i;
    }
    if (!dims_.empty() && repeaters_.back() == repeaters) {
      dims_.back() *= shape[axis];
    } else {
      dims_.push_back(shape[axis]);
      repeaters_.push_back(repeaters);
    }
  }
  if (dims_.empty()) {
    dims_.push_back(1);
    repeaters_.push_back(0);
  }
}

int64_t BlockWalk::Step(int operand, int axis) const {
  if (Repeats(operand, axis)) return 0;
  auto step = static_cast<int64_t>(ElementSize(operands_[operand]->dtype()));
  for (int inner = axis + 1; inner < dims_.rank(); ++inner) {
    if (!Repeats(operand, inner)) step *= dims_[inner];
  }
  return step;
}

void BlockWalk::SpellOut(int operand, int axis, int64_t extent, const char*& from,
                         char*& to) const {
  const DType type = operands_[operand]->dtype();
  const size_t size = ElementSize(type);
  const bool repeats = Repeats(operand, axis);
  if (axis == dims_.rank() - 1) {
    if (!repeats) {
      CopyElements(type, from, to, extent);
    } else if (IsPlain(type)) {
      FillElements(from, size, extent, to);
    } else {
      for (int64_t i = 0; i < extent; ++i) CopyElements(type, from, to + i * size, 1);
    }
    from += repeats ? size : extent * size;
    to += extent * size;
  } else if (repeats) {
    const char* first = to;
    SpellOut(operand, axis + 1, dims_[axis + 1], from, to);
    const char* end = first + (to - first) * extent;
    while (to < end) {
      const size_t length = std::min<int64_t>(to - first, end - to);
      CopyElements(type, first, to, static_cast<int64_t>(length / size));
      to += length;
    }
  } else if (axis == dims_.rank() - 2 && Repeats(operand, axis + 1) && IsPlain(type)) {
    RepeatElements(from, size, extent, dims_.back(), to);
    from += extent * size;
    to += extent * dims_.back() * size;
  } else {
    for (int64_t i = 0; i < extent; ++i) SpellOut(operand, axis + 1, dims_[axis + 1], from, to);
  }
}

void BlockWalk::Visit(int64_t begin, int64_t end, Visitor visit) const {
  const int num_operands = static_cast<int>(operands_.size());
  const auto is_spelled_out = [&](int i) { return ((spelled_out_ >> i) & 1) != 0; };
  struct Copy {
    int64_t scratch_offset;
    char* objects;       // Used in place of scratch memory for strings and handles.
    const char* source;  // What the scratch memory holds now, and for how many steps.
    int64_t extent;
  } copies[kMaxOperands];
  int64_t scratch_size = 0;
  std::vector<Tensor> object_blocks;
  for (int i = 0; i < num_operands; ++i) {
    if (!is_spelled_out(i)) continue;
    copies[i] = {.scratch_offset = scratch_size};
    if (const DType type = operands_[i]->dtype(); !IsPlain(type)) {
      copies[i].objects = object_blocks.emplace_back(type, Shape{block_size()}).bytes();
      continue;
    }
    const auto element_size = static_cast<int64_t>(ElementSize(operands_[i]->dtype()));
    scratch_size += RoundUp(block_size() * element_size, kBufferAlignment);
  }
  Scratch scratch(scratch_size);

  Shape position = Shape::Filled(dims_.rank(), 0);
  int64_t offset = 0;
  if (begin > 0) {
    const int64_t chunks = CeilDiv(dims_[cut_axis_], chunk_);
    position[cut_axis_] = begin % chunks * chunk_;
    int64_t outer = begin / chunks;
    offset = (outer * dims_[cut_axis_] + position[cut_axis_]) * inner_size_;
    for (int axis = cut_axis_ - 1; axis >= 0; outer /= dims_[axis--]) {
      position[axis] = outer % dims_[axis];
    }
  }

  // A plane is made of the cut axis and the one before it. Steps are in bytes.
  struct Plane {
    const char* origin;
    int64_t line_step;
    int64_t step;
  } planes[kMaxOperands];
  for (int i = 0; i < num_operands; ++i) {
    planes[i].line_step = cut_axis_ > 0 ? Step(i, cut_axis_ - 1) : 0;
    planes[i].step = Step(i, cut_axis_);
  }

  const void* blocks[kMaxOperands];
  for (int64_t block = begin; block < end; ++block) {
    const int64_t line = cut_axis_ > 0 ? position[cut_axis_ - 1] : 0;
    const int64_t along = position[cut_axis_];
    const int64_t extent = std::min(chunk_, dims_[cut_axis_] - along);
    if (block == begin || (line == 0 && along == 0)) {
      for (int i = 0; i < num_operands; ++i) {
        planes[i].origin = operands_[i]->bytes();
        for (int axis = 0; axis < cut_axis_ - 1; ++axis) {
          planes[i].origin += position[axis] * Step(i, axis);
        }
      }
    }
    for (int i = 0; i < num_operands; ++i) {
      const char* from = planes[i].origin + line * planes[i].line_step + along * planes[i].step;
      blocks[i] = from;
      if (!is_spelled_out(i)) continue;
      Copy& copy = copies[i];
      char* to = copy.objects != nullptr ? copy.objects : scratch.data() + copy.scratch_offset;
      blocks[i] = to;
      if (copy.source == from && copy.extent >= extent) continue;
      copy.source = from;
      copy.extent = extent;
      SpellOut(i, cut_axis_, extent, from, to);
    }
    visit(blocks, offset, extent * inner_size_);

    offset += extent * inner_size_;
    position[cut_axis_] += extent;
    for (int axis = cut_axis_; axis > 0 && position[axis] == dims_[axis]; --axis) {
      position[axis] = 0;
      ++position[axis - 1];
    }
  }
}

}  // namespace runnel::math
