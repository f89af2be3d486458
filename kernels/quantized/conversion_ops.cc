// From real numbers to quantized ones, back again, and from one quantized range to another.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/op/op.h"
#include "kernels/quantized/levels.h"

namespace runnel {
namespace {

Status ConversionShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape ranges, RangesShape(context, 1));
  context.set_output(0, context.input(0));
  for (int i = 1; i < context.num_outputs(); ++i) context.set_output(i, ranges);
  return OkStatus();
}

// Sets to[i] = map(from[i]) for the elements to which range number `slice` applies.
template <typename From, typename To, typename Map>
void MapSlice(const Tensor& from, int64_t axis, int64_t slice, Tensor& to, const Map& map) {
  ForEachRunOfSlice(from.shape(), axis, slice, [&](int64_t begin, int64_t end) {
    std::transform(from.data<From>() + begin, from.data<From>() + end, to.data<To>() + begin, map);
  });
}

enum class Mode { kMinCombined, kMinFirst, kScaled };

// What QuantizeV2 and Dequantize have in common.
class ConversionKernel : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    const std::string& mode = setup.attrs["mode"].AsString();
    mode_ = mode == "SCALED"      ? Mode::kScaled
            : mode == "MIN_FIRST" ? Mode::kMinFirst
                                  : Mode::kMinCombined;
    type_ = setup.attrs["T"].AsType();
    axis_ = setup.attrs["axis"].AsInt();
    const Levels levels(type_);
    steps_ = static_cast<float>(levels.steps());
    lowest_ = static_cast<float>(levels.lowest);
    highest_ = static_cast<float>(levels.highest);
    lowest_scaled_ = lowest_ + (setup.attrs["narrow_range"].AsBool() ? 1 : 0);
    return OkStatus();
  }

 protected:
  static Range RangeOfSlice(const KernelContext& context, int64_t slice) {
    return {context.input(1).data<float>()[slice], context.input(2).data<float>()[slice]};
  }

  Mode mode_ = Mode::kMinCombined;
  DType type_ = DType::kInvalid;
  int64_t axis_ = -1;
  float steps_ = 0;
  float lowest_ = 0;
  float highest_ = 0;
  float lowest_scaled_ = 0;  // The lowest level that Mode::kScaled uses.
};

class Quantize final : public ConversionKernel {
 public:
  Status Init(const KernelSetup& setup) override {
    RN_RETURN_IF_ERROR(ConversionKernel::Init(setup));
    ties_to_even_ = setup.attrs["round_mode"].AsString() == "HALF_TO_EVEN";
    minimum_width_ = setup.attrs["ensure_minimum_range"].AsFloat();
    RN_REQUIRE(!ties_to_even_ || mode_ == Mode::kScaled,
               "round_mode HALF_TO_EVEN needs the mode SCALED");
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
    Tensor levels(DType::kInt32, context.input(0).shape());
    for (int64_t slice = 0; slice < context.input(1).num_elements(); ++slice) {
      const Range given = RangeOfSlice(context, slice);
      RN_REQUIRE(!(given.max < given.min), "min_range ", given.min, " exceeds max_range ",
                 given.max);
      const Range used = QuantizeSlice(context.input(0), slice, Widened(given), levels);
      context.output(1).data<float>()[slice] = used.min;
      context.output(2).data<float>()[slice] = used.max;
    }
    context.set_output(0, FromLevels(levels, type_));
    return OkStatus();
  }

 private:
  // The range must hold zero, and not be too narrow.
  Range Widened(Range range) const {
    const float width = std::max({1.0F, std::abs(range.min), std::abs(range.max)}) * minimum_width_;
    const float min = std::min(0.0F, range.min);
    return {min, std::max({0.0F, range.max, min + width})};
  }

  // Returns the range that the levels stand for.
  Range QuantizeSlice(const Tensor& input, int64_t slice, Range range, Tensor& output) const {
    const Grid grid(type_, range);
    const Levels& levels = grid.levels();
    const auto convert = [&](const auto& map) {
      MapSlice<float, int32_t>(input, axis_, slice, output, map);
    };
    const auto limited = [&](float x) { return std::max(std::min(x, range.max), range.min); };
    if (mode_ == Mode::kMinFirst) {
      convert([&](float x) { return grid.LevelInFloat(x); });
    } else if (mode_ == Mode::kMinCombined) {
      const float scale = steps_ / (range.max - range.min);
      convert([&](float x) {
        const float offset = (limited(x) - range.min) * scale;
        return levels.Clamp(lowest_ < 0 ? std::round(offset + lowest_) : std::trunc(offset + 0.5F));
      });
    } else {
      const auto scale_for = [](float level, float value) {
        return level * value > 0 ? level / value : std::numeric_limits<float>::max();
      };
      const float scale =
          std::min(scale_for(lowest_scaled_, range.min), scale_for(highest_, range.max));
      range = {lowest_scaled_ / scale, highest_ / scale};
      convert([&](float x) {
        const float level = limited(x) * scale;
        return levels.Clamp(ties_to_even_ ? std::nearbyint(level) : std::round(level));
      });
    }
    return range;
  }

  bool ties_to_even_ = false;
  float minimum_width_ = 0;
};

class Dequantize final : public ConversionKernel {
 public:
  Status Run(KernelContext& context) const override {
    RN_RETURN_IF_ERROR(context.RunShapeRule().status());
    const Tensor levels = LevelsOf(context.input(0));
    Tensor values(DType::kFloat, levels.shape());
    for (int64_t slice = 0; slice < context.input(1).num_elements(); ++slice) {
      const Range range = RangeOfSlice(context, slice);
      const Grid grid(type_, range);
      const auto convert = [&](const auto& map) {
        MapSlice<int32_t, float>(levels, axis_, slice, values, map);
      };
      if (mode_ == Mode::kMinFirst) {
        convert([&](int32_t level) { return grid.ValueInFloat(level); });
      } else if (mode_ == Mode::kMinCombined) {
        convert([&](int32_t level) {
          return std::fma(static_cast<float>(level) - lowest_, grid.step(), range.min);
        });
      } else {
        const float step = lowest_ == 0
                               ? range.max / highest_
                               : std::max(range.min / lowest_scaled_, range.max / highest_);
        convert([&](int32_t level) { return static_cast<float>(level) * step; });
      }
    }
    context.set_output(0, Converted(values, context.output_type(0)));
    return OkStatus();
  }
};

// The narrowest range that holds the tensor's values, and starts at zero or below.
Range UsedRange(const Tensor& quantized, Range range) {
  if (quantized.num_elements() == 0) return {};
  const Tensor levels = LevelsOf(quantized);
  int32_t least = levels.scalar<int32_t>();
  int32_t greatest = least;
  for (const int32_t level : levels.flat<int32_t>()) {  // Unlike std::minmax, this has no branches.
    least = std::min(least, level);
    greatest = std::max(greatest, level);
  }
  const Grid grid(quantized.dtype(), range);
  return {std::min(0.0F, grid.ValueAt(least)), grid.ValueAt(greatest)};
}

// From 32 bits to 8, in the 16-bit fixed point that decides TensorFlow's rounding.
Tensor NarrowedToBytes(const Tensor& input, Range from, Range to) {
  constexpr double kOne = 1 << 16;
  const auto fixed = [](double value) {
    return static_cast<int64_t>(std::isnan(value) ? 0 : std::clamp(value, -0x1p61, 0x1p61));
  };
  const float width = to.max - to.min;
  if (width == 0) return Tensor::Zeros(DType::kQUInt8, input.shape());
  const float middle = (from.min + from.max) / 2;
  const int64_t scale = fixed(255 * kOne * (from.max - from.min) / width);
  const int64_t offset = fixed(middle * static_cast<float>(255.0 / width) * kOne) -
                         fixed(std::round(kOne * (to.min * 255.0) / width)) + fixed(kOne / 2);
  const auto narrowed = [offset](int64_t product) {
    return static_cast<uint8_t>(std::clamp<int64_t>(((product >> 32) + offset) >> 16, 0, 255));
  };
  const bool may_overflow = std::abs(scale) >= int64_t{1} << 32;
  const Tensor bytes = Mapped<int32_t, uint8_t>(input, [=](int32_t level) {
    return narrowed(may_overflow ? SaturatingMul(level, scale) : level * scale);
  });
  return FromLevels(bytes, DType::kQUInt8);
}

void SetRequantized(KernelContext& context, Range from, Range to) {
  const Tensor& input = context.input(0);
  const DType type = context.output_type(0);
  SetOutputRange(context, to);
  if (input.dtype() == DType::kQInt32 && type == DType::kQUInt8) {
    context.set_output(0, NarrowedToBytes(input, from, to));
  } else {
    const Tensor levels = Regridded(LevelsOf(input), {input.dtype(), from}, {type, to});
    context.set_output(0, FromLevels(levels, type));
  }
}

Status RequantizationRangeShape(ShapeContext& context) { return InferRanges(context, 1); }

Status RequantizationRange(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Range range, RangeIn(context, 1, 2));
  SetOutputRange(context, UsedRange(context.input(0), range));
  return OkStatus();
}

Status Requantize(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Range from, RangeIn(context, 1, 2));
  RN_ASSIGN_OR_RETURN(const Range to, RangeIn(context, 3, 4));
  RN_REQUIRE(to.min <= 0 && to.min <= to.max,
             "the requested range must rise from 0 or less, but goes from ", to.min, " to ",
             to.max);
  SetRequantized(context, from, to);
  return OkStatus();
}

Status QuantizeDownAndShrinkRange(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Range from, RangeIn(context, 1, 2));
  SetRequantized(context, from, UsedRange(context.input(0), from));
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "QuantizeV2",
     .inputs = "input: float; min_range: float; max_range: float",
     .outputs = "output: T; output_min: float; output_max: float",
     .attrs = "T: quantizedtype; "
              "mode: {'MIN_COMBINED', 'MIN_FIRST', 'SCALED'} = 'MIN_COMBINED'; "
              "round_mode: {'HALF_AWAY_FROM_ZERO', 'HALF_TO_EVEN'} = 'HALF_AWAY_FROM_ZERO'; "
              "narrow_range: bool = false; axis: int = -1; ensure_minimum_range: float = 0.01",
     .shape = ConversionShape,
     .kernel = KernelOf<Quantize>},
    {.name = "Dequantize",
     .inputs = "input: T; min_range: float; max_range: float",
     .outputs = "output: dtype",
     .attrs = "T: quantizedtype; "
              "mode: {'MIN_COMBINED', 'MIN_FIRST', 'SCALED'} = 'MIN_COMBINED'; "
              "narrow_range: bool = false; axis: int = -1; "
              "dtype: {bfloat16, float} = DT_FLOAT",
     .shape = ConversionShape,
     .kernel = KernelOf<Dequantize>},
    {.name = "RequantizationRange",
     .inputs = "input: Tinput; input_min: float; input_max: float",
     .outputs = "output_min: float; output_max: float",
     .attrs = "Tinput: quantizedtype",
     .shape = RequantizationRangeShape,
     .kernel = KernelFrom<RequantizationRange>},
    {.name = "Requantize",
     .inputs = "input: Tinput; input_min: float; input_max: float; "
               "requested_output_min: float; requested_output_max: float",
     .outputs = "output: out_type; output_min: float; output_max: float",
     .attrs = "Tinput: quantizedtype; out_type: quantizedtype",
     .shape = UnchangedShapeAndRange,
     .kernel = KernelFrom<Requantize>},
    {.name = "QuantizeDownAndShrinkRange",
     .inputs = "input: Tinput; input_min: float; input_max: float",
     .outputs = "output: out_type; output_min: float; output_max: float",
     .attrs = "Tinput: quantizedtype; out_type: quantizedtype",
     .shape = UnchangedShapeAndRange,
     .kernel = KernelFrom<QuantizeDownAndShrinkRange>},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
