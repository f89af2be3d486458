// A callable passed by reference.
#pragma once

#include <type_traits>
#include <utility>

namespace runnel {

template <typename Signature>
class FunctionRef;

// Does not own the callable, so use it for parameters only.
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <typename Callable>
    requires std::is_invocable_r_v<Result, const Callable&, Args...>
  FunctionRef(const Callable& callable)
      : callable_(&callable), invoke_([](const void* target, Args... args) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return invoke_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*invoke_)(const void*, Args...);
};

}  // namespace runnel
