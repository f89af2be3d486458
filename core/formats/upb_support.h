// C++ conveniences over upb's C interface. Private to core/formats.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "upb/base/string_view.h"
#include "upb/mem/arena.h"
#include "upb/message/message.h"
#include "upb/mini_table/message.h"

// For a message `Type` of core/formats/proto. A parsed message points into `bytes`.
#define PARSE_PROTO(arena, Type, bytes) \
  (arena).Decode<runnel_pb_##Type>(bytes, &runnel__pb__##Type##_msg_init, #Type)
#define SERIALIZE_PROTO(arena, Type, message) \
  (arena).Encode<runnel_pb_##Type>(message, &runnel__pb__##Type##_msg_init)
// Adds fields that OpaqueFields() once returned.
#define RESTORE_OPAQUE_FIELDS(arena, Type, message, bytes) \
  (arena).Merge(bytes, message, &runnel__pb__##Type##_msg_init)

namespace runnel {

// How deeply messages may nest, in binary or text. Conversions recurse no further than this.
inline constexpr int kMaxMessageDepth = 100;

// Throws a StatusException if a message cannot have this many bytes.
void CheckEncodedSize(size_t size);

// Owns messages. It throws std::bad_alloc when memory runs out, so that upb's functions for
// building messages never return null.
class Arena : private upb_alloc {
 public:
  Arena();
  ~Arena() { upb_Arena_Free(arena_); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  operator upb_Arena*() const { return arena_; }

  // Malformed bytes are INVALID_ARGUMENT.
  template <typename Message = upb_Message>
  StatusOr<Message*> Decode(std::string_view bytes, const upb_MiniTable* layout,
                            std::string_view type_name) {
    upb_Message* message = upb_Message_New(layout, arena_);
    if (const char* problem = MergeUntyped(bytes, message, layout)) {
      return InvalidArgument("invalid ", type_name, " of ", bytes.size(), " bytes: ", problem);
    }
    return reinterpret_cast<Message*>(message);
  }

  // For bytes that have been decoded before.
  template <typename Message>
  void Merge(std::string_view bytes, Message* message, const upb_MiniTable* layout) {
    if (!bytes.empty()) MergeUntyped(bytes, reinterpret_cast<upb_Message*>(message), layout);
  }

  // Counts bytes that a message will hold when it is encoded. Both this and Encode throw
  // INVALID_ARGUMENT above 2 GiB, which nothing could read; this does so before memory is spent.
  void CountPayload(size_t size);

  template <typename Message>
  std::string Encode(const Message* message, const upb_MiniTable* layout) {
    return EncodeUntyped(reinterpret_cast<const upb_Message*>(message), layout);
  }

  // For a string that will not outlive the message that it is put in.
  upb_StringView Copy(std::string_view text);

 private:
  static void* Allocate(upb_alloc* self, void* block, size_t old_size, size_t size,
                        size_t* actual_size);
  // Returns what is wrong with the bytes, or null.
  const char* MergeUntyped(std::string_view bytes, upb_Message* message,
                           const upb_MiniTable* layout);
  std::string EncodeUntyped(const upb_Message* message, const upb_MiniTable* layout);

  // An exception must not pass through the decoder, which holds the arena's newest blocks.
  bool decoding_ = false;
  size_t payload_ = 0;
  upb_Arena* arena_;
};

inline std::string_view View(upb_StringView text) { return {text.data, text.size}; }
inline std::string String(upb_StringView text) { return std::string(View(text)); }
inline upb_StringView Alias(std::string_view text) { return {text.data(), text.size()}; }

// The elements of a repeated field, given its accessor. A null message has none.
template <typename Element, typename Message>
std::span<const Element> Repeated(const Element* (*accessor)(const Message*, size_t*),
                                  const Message* message) {
  if (message == nullptr) return {};
  size_t size = 0;
  const Element* elements = accessor(message, &size);
  return {elements, size};
}

// The wire bytes of the fields that our definition of the message lacks.
template <typename Message>
std::string OpaqueFields(const Message* message) {
  std::string bytes;
  upb_StringView segment;
  for (uintptr_t position = kUpb_Message_UnknownBegin; upb_Message_NextUnknown(
           reinterpret_cast<const upb_Message*>(message), &segment, &position);) {
    bytes += View(segment);
  }
  return bytes;
}

}  // namespace runnel
