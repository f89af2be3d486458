// A valid value for each type of parameter in the C API. Nothing here is ever deleted.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <typeinfo>

namespace runnel::client {

// Forgets the handles made so far, which a call may have changed or deleted.
void NewSamples();

// The handle of the type `pointer`, made on first need; null if no way to make one is known. Those
// that belong together do: the operation is in the graph, and the session runs that graph.
void* SampleHandle(const std::type_info& pointer);

// Calls `body` where the contexts of a plug-in's shape function, constructor and kernel have
// samples too. Once in a process.
void WithPluginContexts(const std::function<void()>& body);

// Zeroed, and enough for any struct or short array.
void* SampleMemory();
inline constexpr int kSampleLength = 64;

template <typename T>
T Sample() {
  using Pointee = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (std::is_arithmetic_v<T>) {
    return 1;
  } else if constexpr (!std::is_pointer_v<T> || std::is_function_v<Pointee>) {
    return {};
  } else if constexpr (std::is_same_v<T, const char*>) {
    return "x";
  } else if constexpr (std::is_pointer_v<Pointee>) {
    auto* array = static_cast<Pointee*>(SampleMemory());
    std::fill_n(array, kSampleLength, Sample<Pointee>());
    return array;
  } else if constexpr (std::is_class_v<Pointee> && !requires { sizeof(Pointee); }) {
    return static_cast<T>(SampleHandle(typeid(Pointee*)));
  } else {
    return static_cast<T>(SampleMemory());
  }
}

}  // namespace runnel::client
