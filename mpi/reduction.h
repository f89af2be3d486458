// The arithmetic of reductions, and of their gradients.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "tensorflow/c/tf_datatype.h"

namespace runnel::mpi {

enum class Merge : uint8_t { kAdd, kMul, kMin, kMax };

struct Reduction {
  bool operator==(const Reduction&) const = default;

  Merge merge = Merge::kAdd;
  bool divides = false;  // By the number of parts.
};

// Combines `count` elements of each part, in their order, so that all ranks round alike.
void Reduce(Reduction reduction, TF_DataType type, std::span<const char* const> parts, size_t count,
            char* out);

// The gradient of that with respect to parts[own], given the gradient at each copy of the result.
// For any merge but kAdd.
void ReduceGradient(Reduction reduction, TF_DataType type, std::span<const char* const> parts,
                    std::span<const char* const> gradients, size_t own, size_t count, char* out);

}  // namespace runnel::mpi
