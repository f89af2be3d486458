// Handles of tensor arrays in the form of two strings, a container and a name.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "kernels/list/tensor_array.h"

namespace runnel {

// The names of one session. Thread-safe.
class ArrayNames final : public Object, public std::enable_shared_from_this<ArrayNames> {
 public:
  static constexpr std::string_view kKind = "tensor array names";
  std::string_view kind() const override { return kKind; }

  // Gives a TensorArray a new name, which keeps it for as long as the returned tensor's memory
  // lasts.
  Tensor Name(const Handle& array);
  // NOT_FOUND if there is no such name.
  StatusOr<std::shared_ptr<TensorArray>> Find(const Tensor& handle);

 private:
  struct Lease;

  std::mutex mutex_;
  int64_t num_named_ = 0;
  std::map<std::string, std::shared_ptr<TensorArray>, std::less<>> arrays_;
};

}  // namespace runnel
