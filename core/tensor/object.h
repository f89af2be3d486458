// What the elements of resource and variant tensors point to.
#pragma once

#include <memory>
#include <string_view>

namespace runnel {

// A subclass declares `static constexpr std::string_view kKind` and returns it from kind().
class Object {
 public:
  virtual ~Object() = default;
  // A noun for messages: "variable", "tensor list".
  virtual std::string_view kind() const = 0;
  // For a variant's value: whether a resource's handle is in it, at any depth.
  virtual bool holds_resources() const { return false; }
  // A resource that can come to hold handles lets go of them. Thread-safe, and allocates nothing.
  virtual void DropHandles() {}
};

// The element of a resource or variant tensor. May be null.
using Handle = std::shared_ptr<Object>;

}  // namespace runnel
