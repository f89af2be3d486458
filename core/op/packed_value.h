// Lets the packed form of a weight stand in for the variable's value, so that memory holds one
// copy.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "core/tensor/object.h"
#include "core/tensor/tensor.h"

namespace runnel {

// The elements of a tensor in another arrangement, from which all of their bits can be had back.
// Immutable.
class PackedValue {
 public:
  virtual ~PackedValue() = default;
  // Fills `original`, a host tensor with as many bytes as the packed tensor had.
  virtual void Unpack(Tensor& original) const = 0;
};

// An object that a kernel makes of its first input, and that may later replace that tensor by a
// PackedValue. Another holder of the tensor can ask to be told, in order to do the same.
class PackingObject : public Object {
 public:
  using Receiver = std::function<void(std::shared_ptr<const PackedValue>)>;

  // Call this before other threads can see the object. The receiver is called at most once, by a
  // kernel that uses the object.
  void set_receiver(Receiver receiver) { receiver_ = std::move(receiver); }

 protected:
  void Offer(std::shared_ptr<const PackedValue> packed) const {
    if (receiver_) receiver_(std::move(packed));
  }

 private:
  Receiver receiver_;
};

}  // namespace runnel
