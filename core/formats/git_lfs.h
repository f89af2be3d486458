// Recognises the stand-ins that a clone made without Git LFS leaves in place of model files.
#pragma once

#include <array>
#include <string_view>

#include "core/base/files.h"

namespace runnel {

inline constexpr std::string_view kGitLfsPrefix = "version https://git-lfs";
inline constexpr const char* kGitLfsAdvice =
    "it is a Git LFS pointer, not the file itself (try `git lfs pull`)";

inline bool IsGitLfsPointer(std::string_view content) { return content.starts_with(kGitLfsPrefix); }

inline bool IsGitLfsPointer(const ReadableFile& file) {
  std::array<char, kGitLfsPrefix.size()> start{};
  return file.Read(0, start.size(), start.data()).ok() &&
         IsGitLfsPointer({start.data(), start.size()});
}

}  // namespace runnel
