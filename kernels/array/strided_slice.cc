#include "kernels/array/strided_slice.h"

#include <algorithm>
#include <bit>

#include "core/base/arithmetic.h"

namespace runnel {
namespace {

constexpr int kMaxItems = 31;

bool HasBit(int64_t mask, int bit) { return ((mask >> bit) & 1) != 0; }

// Applies a subscript's items to the input's axes, from the first on.
class Resolver {
 public:
  Resolver(const Shape& input, const Subscript& subscript, Selection& selection)
      : input_(input), strides_(input.Strides()), subscript_(subscript), selection_(selection) {}

  void AddAxis() { Emit(1, 0); }

  void KeepAxes(int count) {
    for (; count > 0; --count, ++axis_) Emit(input_[axis_], strides_[axis_]);
  }

  Status Apply(int item) {
    const int64_t step = subscript_.strides != nullptr ? IntAt(*subscript_.strides, item) : 1;
    RN_REQUIRE(step != 0, "strides[", item, "] must not be zero");
    if (HasBit(subscript_.masks.shrink_axis, item)) {
      RN_REQUIRE(step > 0, "strides[", item, "] must be positive, as it goes with a single index");
      RN_RETURN_IF_ERROR(PickIndex(item));
    } else {
      PickRange(item, step);
    }
    ++axis_;
    return OkStatus();
  }

 private:
  void Emit(int64_t size, int64_t stride) {
    selection_.shape.push_back(size);
    selection_.layout.strides.push_back(stride);
  }

  void StartAt(int64_t index) {
    int64_t& offset = selection_.layout.offset;
    offset = SaturatingAdd(offset, SaturatingMul(index, strides_[axis_]));
  }

  Status PickIndex(int item) {
    const int64_t dim = input_[axis_];
    if (dim < 0 || subscript_.begin == nullptr) return OkStatus();
    const int64_t index = IntAt(*subscript_.begin, item);
    RN_REQUIRE(index >= -dim && index < dim, "slice index ", index, " of dimension ", axis_,
               " is out of bounds for the shape ", PartialShape(input_));
    StartAt(index < 0 ? index + dim : index);
    return OkStatus();
  }

  void PickRange(int item, int64_t step) {
    const int64_t dim = input_[axis_];
    const bool open_begin = HasBit(subscript_.masks.begin, item);
    const bool open_end = HasBit(subscript_.masks.end, item);
    if (dim == 0) return Emit(0, 0);
    if (dim < 0 || subscript_.strides == nullptr || (!open_begin && subscript_.begin == nullptr) ||
        (!open_end && subscript_.end == nullptr)) {
      return Emit(kUnknownDim, 0);
    }
    const int64_t first = step > 0 ? 0 : dim - 1;
    const int64_t past_last = step > 0 ? dim : -1;
    const auto bound = [&](const Tensor& bounds) {
      const int64_t index = IntAt(bounds, item);
      return std::clamp(index < 0 ? index + dim : index, std::min(first, past_last),
                        std::max(first, past_last));
    };
    const int64_t begin = open_begin ? first : bound(*subscript_.begin);
    const int64_t end = open_end ? past_last : bound(*subscript_.end);
    int64_t size = 0;
    if (step > 0 && end > begin) size = step == 1 ? end - begin : (end - begin - 1) / step + 1;
    if (step < 0 && end < begin) size = (end - begin + 1) / step + 1;
    StartAt(begin);
    Emit(size, SaturatingMul(step, strides_[axis_]));
  }

  const Shape& input_;
  const Shape strides_;
  const Subscript& subscript_;
  Selection& selection_;
  int axis_ = 0;
};

}  // namespace

SliceMasks SliceMasks::FromAttrs(const AttrMap& attrs) {
  return {.begin = attrs["begin_mask"].AsInt(),
          .end = attrs["end_mask"].AsInt(),
          .ellipsis = attrs["ellipsis_mask"].AsInt(),
          .new_axis = attrs["new_axis_mask"].AsInt(),
          .shrink_axis = attrs["shrink_axis_mask"].AsInt()};
}

Status ResolveSubscript(const Shape& input, const Subscript& subscript, Selection& selection) {
  const SliceMasks& masks = subscript.masks;
  for (const Tensor* part : {subscript.begin, subscript.end, subscript.strides}) {
    RN_REQUIRE(part == nullptr || (part->rank() == 1 && part->dim(0) == subscript.length),
               "begin, end and strides must be vectors of ", subscript.length,
               " items, but one has shape ", part->shape());
  }
  RN_REQUIRE(subscript.length <= kMaxItems, "a slice has at most ", kMaxItems,
             " items, but this one has ", subscript.length);
  RN_REQUIRE(masks.ellipsis == 0 || std::has_single_bit(static_cast<uint64_t>(masks.ellipsis)),
             "a slice has at most one ellipsis, but ellipsis_mask is ", masks.ellipsis);

  const auto length = static_cast<int>(subscript.length);
  int num_indexed = 0;
  for (int item = 0; item < length; ++item) {
    if (!HasBit(masks.ellipsis | masks.new_axis, item)) ++num_indexed;
  }
  RN_REQUIRE(num_indexed <= input.rank(), "the slice indexes ", num_indexed,
             " axes, but the input has shape ", PartialShape(input));

  // The axes that no item indexes stand at the ellipsis, or else at the end.
  int num_kept = input.rank() - num_indexed;
  Resolver resolver(input, subscript, selection);
  for (int item = 0; item < length; ++item) {
    if (HasBit(masks.ellipsis, item)) {
      resolver.KeepAxes(std::exchange(num_kept, 0));
    } else if (HasBit(masks.new_axis, item)) {
      resolver.AddAxis();
    } else {
      RN_RETURN_IF_ERROR(resolver.Apply(item));
    }
  }
  resolver.KeepAxes(num_kept);
  return OkStatus();
}

}  // namespace runnel
