// Large memory that holds one value over and over, at the cost of a small part of it.
#pragma once

#include <cstddef>
#include <string_view>

namespace runnel {

// At least `size` bytes that repeat `pattern`, whose length is a small power of two. The same pages
// are mapped several times, and are copied when written. Null if the system cannot do that.
void* MapRepeatedPages(std::string_view pattern, size_t size);
// `size` is the one that was asked for.
void UnmapRepeatedPages(void* data, size_t size);

}  // namespace runnel
