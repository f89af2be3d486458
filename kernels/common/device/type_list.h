// Numbers a set of types, so that host code can name one to a functor.
#pragma once

#include <type_traits>

namespace runnel {

template <typename... Types>
struct TypeList {
  static constexpr int kSize = sizeof...(Types);

  // This list, continued.
  template <typename... More>
  using With = TypeList<Types..., More...>;

  template <typename T>
  static constexpr int IndexOf() {
    static_assert((std::is_same_v<T, Types> || ...));
    constexpr bool kMatches[] = {std::is_same_v<T, Types>...};
    int index = 0;
    while (!kMatches[index]) ++index;
    return index;
  }
};

}  // namespace runnel
