// Reads the tables that RN_REGISTER_IN_SECTION has left in a linker section.
#pragma once

#include <span>

// Defines `std::span<const std::span<const Entry>> function()`. The symbols are weak because a
// binary may hold no such table.
#define RN_DEFINE_SECTION_READER(function, section, Entry)                                        \
  extern "C" [[gnu::weak, gnu::visibility("hidden")]] std::span<const Entry> __start_##section[]; \
  extern "C" [[gnu::weak, gnu::visibility("hidden")]] std::span<const Entry> __stop_##section[];  \
  static std::span<const std::span<const Entry>> function() {                                     \
    return {__start_##section, __stop_##section};                                                 \
  }
