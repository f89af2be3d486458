// Cuts element-wise chains into launches, and lays out their broadcasting.
#include "kernels/gpu/elementwise.h"

#include <algorithm>

#include "kernels/array/strided_copy.h"
#include "kernels/gpu/device_routines.h"
#include "kernels/gpu/tensors.h"

namespace runnel::gpu {
namespace {

constexpr int kLanes = MapLaunch::kLanes;
constexpr int kNoReader = -1;

// Whether a step's result has the same value in a register as it would have in memory.
bool IsExactInRegisters(DType type, bool is_integer) {
  return type == DType::kBool || (is_integer ? kIndexTypes : kFloats).contains(type);
}

bool IsAligned(const void* data, DType type) {
  return reinterpret_cast<uintptr_t>(data) % (kLanes * ElementSize(type)) == 0;
}

// The result's axes from the innermost outward, merged where all sources allow, with each source's
// strides along them.
class Grid {
 public:
  Grid(const Shape& shape, std::span<const Tensor* const> sources) : num_sources_(sources.size()) {
    std::array<Shape, MapLaunch::kMaxSources> given;
    for (size_t i = 0; i < num_sources_; ++i) {
      given[i] = Layout::Broadcast(sources[i]->shape(), shape.rank()).strides;
    }
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (shape[axis] == 1) continue;
      bool merges = !dims_.empty();
      for (size_t i = 0; merges && i < num_sources_; ++i) {
        merges = given[i][axis] == strides_[i].back() * dims_.back();
      }
      if (merges) {
        dims_.back() *= shape[axis];
        continue;
      }
      dims_.push_back(shape[axis]);
      for (size_t i = 0; i < num_sources_; ++i) strides_[i].push_back(given[i][axis]);
    }
    if (dims_.empty()) {
      dims_.push_back(1);
      for (size_t i = 0; i < num_sources_; ++i) strides_[i].push_back(0);
    }
  }

  // Completes `launch`, whose arrays are set, and starts it.
  void Run(Device& device, MapLaunch& launch) const {
    launch.row_length = dims_[0];
    launch.num_axes = std::min(dims_.rank() - 1, int{MapLaunch::kMaxAxes});
    launch.num_rows = dims_.Product(1, launch.num_axes + 1);
    for (int axis = 0; axis < launch.num_axes; ++axis) launch.axes[axis] = Divisor(dims_[axis + 1]);
    for (size_t i = 0; i < num_sources_; ++i) {
      launch.sources[i].repeats = strides_[i][0] == 0;
      std::copy_n(strides_[i].begin() + 1, launch.num_axes, launch.sources[i].strides);
    }
    RunAxis(device, launch, dims_.rank() - 1);
  }

 private:
  // The host walks the axes that a launch cannot hold. The arrays end where they began.
  void RunAxis(Device& device, MapLaunch& launch, int axis) const {
    if (axis <= MapLaunch::kMaxAxes) {
      NoteAlignment(launch);
      return LaunchMap(device, launch);
    }
    for (int64_t i = 0; i < dims_[axis]; ++i) {
      RunAxis(device, launch, axis - 1);
      Advance(launch, axis, 1);
    }
    Advance(launch, axis, -dims_[axis]);
  }

  void Advance(MapLaunch& launch, int axis, int64_t steps) const {
    for (size_t i = 0; i < num_sources_; ++i) {
      auto& [data, type] = launch.sources[i].array;
      if (data != nullptr)
        data = static_cast<const char*>(data) + Bytes(steps * strides_[i][axis], type);
    }
    for (MapLaunch::Step& step : std::span(launch.steps, launch.num_steps)) {
      auto& [data, type] = step.array;
      if (data != nullptr)
        data = static_cast<char*>(data) + Bytes(steps * dims_.Product(0, axis), type);
    }
  }

  static int64_t Bytes(int64_t count, DType type) {
    return count * static_cast<int64_t>(ElementSize(type));
  }

  void NoteAlignment(MapLaunch& launch) const {
    for (MapLaunch::Source& source : std::span(launch.sources, num_sources_)) {
      source.is_aligned = IsAligned(source.array.data, source.array.type) &&
                          std::all_of(source.strides, source.strides + launch.num_axes,
                                      [](int64_t stride) { return stride % kLanes == 0; });
    }
    const bool rows_stay_aligned = launch.num_rows == 1 || launch.row_length % kLanes == 0;
    for (MapLaunch::Step& step : std::span(launch.steps, launch.num_steps)) {
      step.is_aligned = step.array.data != nullptr && rows_stay_aligned &&
                        IsAligned(step.array.data, step.array.type);
    }
  }

  size_t num_sources_;
  Shape dims_;
  std::array<Shape, MapLaunch::kMaxSources> strides_;
};

}  // namespace

MapPlan::MapPlan(int num_inputs, std::span<const MapStep> steps)
    : num_inputs_(num_inputs),
      types_(num_inputs + steps.size()),
      last_readers_(types_.size(), kNoReader) {
  int value = num_inputs;
  for (const MapStep& step : steps) {
    if (segments_.empty() || !Fits(step, segments_.back())) {
      Segment& segment = segments_.emplace_back();
      segment.launch.is_integer = step.domain == MapStep::Domain::kInteger;
      segment.first_value = value;
    }
    Append(step, value++);
  }
}

bool MapPlan::Fits(const MapStep& step, const Segment& segment) const {
  const bool is_integer = segment.launch.is_integer;
  if (step.domain == (is_integer ? MapStep::Domain::kFloat : MapStep::Domain::kInteger))
    return false;
  size_t num_sources = segment.sources.size();
  for (const int operand : std::span(step.operands).first(step.arity)) {
    if (operand < segment.first_value) {
      num_sources += std::ranges::count(segment.sources, operand) == 0 ? 1 : 0;
    } else if (!IsExactInRegisters(types_[operand], is_integer)) {
      return false;
    }
  }
  return segment.launch.num_steps < MapLaunch::kMaxSteps && num_sources <= MapLaunch::kMaxSources;
}

void MapPlan::Append(const MapStep& step, int value) {
  auto& [launch, sources, first_value] = segments_.back();
  MapLaunch::Step& added = launch.steps[launch.num_steps++];
  added.function = static_cast<uint8_t>(step.function);
  added.arity = static_cast<uint8_t>(step.arity);
  added.narrows_to = step.result_type;
  types_[value] = step.result_type;
  for (int i = 0; i < step.arity; ++i) {
    const int operand = step.operands[i];
    if (operand < first_value) {
      auto source = std::ranges::find(sources, operand);
      if (source == sources.end()) source = sources.insert(source, operand);
      added.operands[i] = static_cast<uint8_t>(source - sources.begin());
      last_readers_[operand] = static_cast<int>(segments_.size()) - 1;
    } else if (operand == value - 1) {
      added.operands[i] = MapLaunch::kPrevious;
    } else {
      launch.steps[operand - first_value].saves = true;
      added.operands[i] = static_cast<uint8_t>(MapLaunch::kFirstSaved + operand - first_value);
    }
  }
}

void MapPlan::Run(std::span<const Tensor* const> inputs, Tensor& result) const {
  if (result.num_elements() == 0) return;
  Device& device = *DeviceOf(result);
  // The results that pass from one launch to a later one.
  std::vector<Tensor> passed(segments_.size() > 1 ? types_.size() : 0);
  for (int index = 0; index < std::ssize(segments_); ++index) {
    const Segment& segment = segments_[index];
    MapLaunch launch = segment.launch;
    std::array<const Tensor*, MapLaunch::kMaxSources> sources = {};
    for (size_t i = 0; i < segment.sources.size(); ++i) {
      const int value = segment.sources[i];
      sources[i] = value < num_inputs_ ? inputs[value] : &passed[value];
      launch.sources[i].array = InputOf(*sources[i]);
      if (sources[i]->memory() == nullptr) {
        launch.sources[i].array.data = nullptr;
        launch.sources[i].constant = sources[i]->scalar<float>();
      }
    }
    for (int i = 0; i < launch.num_steps; ++i) {
      const int value = segment.first_value + i;
      if (value + 1 == std::ssize(types_)) {
        launch.steps[i].array = OutputOf(result);
      } else if (last_readers_[value] != kNoReader) {
        passed[value] = Tensor::In(&device, types_[value], result.shape());
        launch.steps[i].array = OutputOf(passed[value]);
      }
    }
    Grid(result.shape(), std::span(sources).first(segment.sources.size())).Run(device, launch);
    for (const int value : segment.sources) {
      if (value >= num_inputs_ && last_readers_[value] == index) passed[value].Reset();
    }
  }
}

Tensor Converted(const Tensor& tensor, DType type) {
  if (tensor.dtype() == type) return tensor;
  const std::optional<MapStep> cast = StepFor("Cast", {{"SrcT", tensor.dtype()}, {"DstT", type}});
  if (!cast) throw StatusException(Unimplemented("a GPU cannot convert ", tensor, " to ", type));
  Tensor result = Tensor::In(tensor.memory(), type, tensor.shape());
  const Tensor* inputs[] = {&tensor};
  MapPlan(1, {&*cast, 1}).Run(inputs, result);
  return result;
}

Status Accumulate(std::string_view op, Tensor& total, const Tensor& term) {
  const std::optional<MapStep> step = StepFor(op, {{"T", total.dtype()}});
  if (!step) return UnsupportedType(total.dtype());
  const Tensor* inputs[] = {&total, &term};
  MapPlan(2, {&*step, 1}).Run(inputs, total);
  return OkStatus();
}

}  // namespace runnel::gpu
