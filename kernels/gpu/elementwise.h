// Element-wise work on a device's tensors: one op, or a chain of them, with broadcasting.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/op/attr.h"
#include "kernels/gpu/map_functors.h"

namespace runnel::gpu {

// The types that element-wise work reads and writes.
inline constexpr DTypeSet kMapTypes = {DType::kFloat, DType::kHalf,  DType::kBFloat16,
                                       DType::kInt32, DType::kInt64, DType::kUInt8,
                                       DType::kBool};

// One op of a chain.
struct MapStep {
  // What it computes in. Work on truth values joins either neighbour.
  enum class Domain : uint8_t { kFloat, kInteger, kEither };

  int function = 0;  // Its place in AllFunctions.
  int arity = 1;
  Domain domain = Domain::kFloat;
  DType result_type = DType::kInvalid;
  // Numbers of values: the chain's inputs come first, and then the result of each step.
  std::array<int, 3> operands = {0, 1, 2};
};

// Empty if a GPU has no function for this op with these attrs. An attr that the function takes,
// such as LeakyRelu's alpha, is its last operand.
std::optional<MapStep> StepFor(std::string_view op, const AttrMap& attrs);

// A chain, cut into as few launches as will hold it.
class MapPlan {
 public:
  MapPlan() = default;
  // There must be a step, and each must use only earlier values.
  MapPlan(int num_inputs, std::span<const MapStep> steps);

  // Fills `result` from inputs that broadcast to its shape. It may share memory with an input of
  // that shape. An input on the host must be one float.
  void Run(std::span<const Tensor* const> inputs, Tensor& result) const;

 private:
  struct Segment {
    MapLaunch launch = {};     // Without its arrays and sizes.
    std::vector<int> sources;  // The value behind each.
    int first_value = 0;       // The result of its first step.
  };

  void Append(const MapStep& step, int value);
  bool Fits(const MapStep& step, const Segment& segment) const;

  int num_inputs_ = 0;
  std::vector<Segment> segments_;
  // For each value: its type, if a step makes it, and the last segment that reads it from memory.
  std::vector<DType> types_;
  std::vector<int> last_readers_;
};

// `tensor`, which is on a device, as another of kMapTypes. Shares the memory if it has that type.
Tensor Converted(const Tensor& tensor, DType type);

}  // namespace runnel::gpu
