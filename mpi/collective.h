// One rank's part in one collective: what it says about itself, and which bytes go where.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mpi/error.h"
#include "mpi/reduction.h"
#include "tensorflow/c/kernels.h"

namespace runnel::mpi {

using Tensor = std::shared_ptr<TF_Tensor>;

enum class Kind : uint8_t { kReduce, kGather, kSend, kReceive };

// Collectives with equal keys meet, each rank's first with the others' first, and so on.
struct Key {
  auto operator<=>(const Key&) const = default;

  int32_t group = 0;
  int32_t instance = 0;
  bool is_gradient = false;
};

// What the members have to agree on, but for the dimensions.
struct Terms {
  int32_t group_size = 0;
  TF_DataType type = TF_FLOAT;
  Kind kind = Kind::kReduce;
  Reduction reduction;
};

struct Description {
  Terms terms;
  std::vector<int64_t> dims;  // Of one member's share: the forward op's input, or what it receives.
};

// "the sum of float[2,3] in a group of 4".
std::string ToText(const Description& description);

// Gives an error unless the members, whose ranks are `ranks`, ask for the same thing.
Error CheckAgreement(std::span<const Description> members, std::span<const int> ranks);

struct Transfer {
  size_t member = 0;
  char* data = nullptr;
  size_t size = 0;
  bool is_send = false;
};

// Owns its tensors, so that transfers may outlast a kernel that has failed.
class Collective {
 public:
  // Allocates output 0 of `context`, and scratch memory. `input` is null for kReceive, and
  // `gradient` unless the key is that of a gradient. Throws an Error.
  Collective(Key key, Description description, Tensor input, Tensor gradient,
             TF_OpKernelContext* context);

  const Key& key() const { return key_; }
  const Description& description() const { return description_; }

  // Call once all have agreed. Members are numbered in the order of their ranks.
  void Begin(std::span<const Description> members, size_t own);
  // Uses what the previous round has brought, and gives the next round; nothing at the end.
  std::optional<std::vector<Transfer>> NextRound();

 private:
  // How the tensors are cut and combined.
  enum class Method : uint8_t {
    kCopy,            // Gathering and broadcasting.
    kReduceWhole,     // Everyone gets all parts, which for small tensors saves a round.
    kReduceSlices,    // Each member reduces one slice, and then all gather the slices.
    kReduceOwnSlice,  // The first half of that: the gradient of gathering.
    kDifferentiate,   // The gradient of a product, minimum or maximum, from all parts.
  };

  Method ChooseMethod() const;
  std::span<char> Slice(const Tensor& tensor, size_t member) const;
  // Sends each member its share of `tensor`, and receives theirs in scratch memory. Returns where
  // all members' parts will be.
  std::vector<const char*> Exchange(const Tensor& tensor, char* scratch,
                                    std::vector<Transfer>& round) const;
  void GatherSlices(std::vector<Transfer>& round) const;
  void FirstRound(std::vector<Transfer>& round);
  void Combine();

  const Key key_;
  const Description description_;
  const size_t num_members_;
  const Tensor input_;
  const Tensor gradient_;
  const Method method_;
  Tensor output_;
  Tensor scratch_;
  size_t own_ = 0;
  size_t sender_ = 0;
  int rounds_ = 0;
  std::vector<const char*> parts_;
  std::vector<const char*> gradient_parts_;
};

}  // namespace runnel::mpi
