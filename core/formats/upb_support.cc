// The arena's allocator, decoding and encoding.
#include "core/formats/upb_support.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <new>

#include "core/formats/git_lfs.h"
#include "upb/wire/decode.h"
#include "upb/wire/encode.h"

namespace runnel {
namespace {

constexpr size_t kMaxMessageSize = std::numeric_limits<int32_t>::max();

}  // namespace

Arena::Arena() : upb_alloc{Allocate}, arena_(upb_Arena_Init(nullptr, 0, this)) {}

// An arena allocates and frees blocks, but never resizes one.
void* Arena::Allocate(upb_alloc* self, void* block, size_t /*old_size*/, size_t size,
                      size_t* /*actual_size*/) {
  if (size == 0) {
    ::operator delete(block);
    return nullptr;
  }
  return static_cast<Arena*>(self)->decoding_ ? ::operator new(size, std::nothrow)
                                              : ::operator new(size);
}

upb_StringView Arena::Copy(std::string_view text) {
  auto* copy = static_cast<char*>(upb_Arena_Malloc(arena_, text.size()));
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

const char* Arena::MergeUntyped(std::string_view bytes, upb_Message* message,
                                const upb_MiniTable* layout) {
  if (bytes.size() > kMaxMessageSize) return "the limit is 2 GiB";
  const int options = kUpb_DecodeOption_AliasString |
                      static_cast<int>(upb_DecodeOptions_MaxDepth(kMaxMessageDepth));
  decoding_ = true;
  const upb_DecodeStatus status =
      upb_Decode(bytes.data(), bytes.size(), message, layout, nullptr, options, arena_);
  decoding_ = false;
  switch (status) {
    case kUpb_DecodeStatus_Ok:
      return nullptr;
    case kUpb_DecodeStatus_OutOfMemory:
      throw std::bad_alloc();
    case kUpb_DecodeStatus_BadUtf8:
      return "a name is not UTF-8";
    case kUpb_DecodeStatus_MaxDepthExceeded:
      return "its messages nest too deeply";
    default:
      return IsGitLfsPointer(bytes)
                 ? kGitLfsAdvice
                 : "it is truncated, corrupt, or not a binary protocol buffer of that type";
  }
}

void CheckEncodedSize(size_t size) {
  if (size <= kMaxMessageSize) return;
  throw StatusException(InvalidArgument("the protocol buffer would take at least ", size,
                                        " bytes, but the limit is 2 GiB: keep large ",
                                        "weights in variables and a checkpoint, not in constants"));
}

void Arena::CountPayload(size_t size) { CheckEncodedSize(payload_ += size); }

std::string Arena::EncodeUntyped(const upb_Message* message, const upb_MiniTable* layout) {
  // With no depth limit to speak of, and an allocator that throws, encoding cannot fail.
  const auto options =
      static_cast<int>(upb_EncodeOptions_MaxDepth(std::numeric_limits<int16_t>::max()));
  upb_StringView bytes{};
  upb_Encode(message, layout, options, arena_, const_cast<char**>(&bytes.data), &bytes.size);
  CheckEncodedSize(bytes.size);
  return String(bytes);
}

}  // namespace runnel
