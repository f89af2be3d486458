// TF_TString: the 24-byte element of a string tensor, and inline functions on it.
//
// The layout is ABI, since clients compile these functions into themselves. Each form starts with
// `size << 2 | form`, so the low two bits of the first byte tell the forms apart, and 24 zero bytes
// are an empty string. A function that needs memory and gets none leaves the string as it was, and
// returns NULL if it returns a pointer.

#ifndef TENSORFLOW_TSL_PLATFORM_CTSTRING_INTERNAL_H_
#define TENSORFLOW_TSL_PLATFORM_CTSTRING_INTERNAL_H_

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "TF_TString is defined for little-endian machines only."
#endif
#define TF_TSTRING_LITTLE_ENDIAN 1

typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0x00,   // The bytes are inside the struct, followed by a NUL.
  TF_TSTR_LARGE = 0x01,   // The bytes are in a block from malloc, followed by a NUL.
  TF_TSTR_OFFSET = 0x02,  // The bytes are at a fixed distance from the struct, and not owned.
  TF_TSTR_VIEW = 0x03,    // The bytes are anywhere, and not owned.
  TF_TSTR_TYPE_MASK = 0x03
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

typedef struct TF_TString_Small {
  uint8_t size;
  char str[TF_TString_SmallCapacity + 1];
} TF_TString_Small;

typedef struct TF_TString_Large {
  size_t size;
  size_t cap;  // Does not count the NUL.
  char* ptr;
} TF_TString_Large;

typedef struct TF_TString_Offset {
  uint32_t size;
  uint32_t offset;
  uint32_t count;
} TF_TString_Offset;

typedef struct TF_TString_View {
  size_t size;
  const char* ptr;
} TF_TString_View;

typedef struct TF_TString_Raw {
  uint8_t raw[24];
} TF_TString_Raw;

typedef struct TF_TString {
  union {
    TF_TString_Small smll;
    TF_TString_Large large;
    TF_TString_Offset offset;
    TF_TString_View view;
    TF_TString_Raw raw;
  } u;
} TF_TString;

// Convert between a length and the tagged `size` field of a large string or a view.
static inline size_t TF_TString_ToActualSizeT(size_t size) { return size >> 2; }
static inline size_t TF_TString_ToInternalSizeT(size_t size, TF_TString_Type type) {
  return size << 2 | (size_t)type;
}

// Makes raw memory an empty string. Every other function needs an initialized string.
static inline void TF_TString_Init(TF_TString* str) { memset(str, 0, sizeof *str); }

static inline TF_TString_Type TF_TString_GetType(const TF_TString* str) {
  return (TF_TString_Type)(str->u.raw.raw[0] & TF_TSTR_TYPE_MASK);
}

// Frees the heap block, if there is one, which leaves the string empty.
static inline void TF_TString_Dealloc(TF_TString* str) {
  if (TF_TString_GetType(str) != TF_TSTR_LARGE) return;
  free(str->u.large.ptr);
  TF_TString_Init(str);
}

static inline size_t TF_TString_GetSize(const TF_TString* str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return TF_TString_ToActualSizeT(str->u.smll.size);
  if (type == TF_TSTR_OFFSET) return TF_TString_ToActualSizeT(str->u.offset.size);
  return TF_TString_ToActualSizeT(str->u.large.size);
}

// How many bytes fit without allocating; zero if the string does not own its bytes.
static inline size_t TF_TString_GetCapacity(const TF_TString* str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return TF_TString_SmallCapacity;
  return type == TF_TSTR_LARGE ? str->u.large.cap : 0;
}

// Valid until the string is changed or moved.
static inline const char* TF_TString_GetDataPointer(const TF_TString* str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return str->u.smll.str;
  if (type == TF_TSTR_LARGE) return str->u.large.ptr;
  if (type == TF_TSTR_VIEW) return str->u.view.ptr;
  return (const char*)str + str->u.offset.offset;
}

// The step that the functions below share: makes `str` an owning string of `size` bytes with room
// for `capacity`, no less than `size`. It starts with as much of `kept` as fits, which may point
// into `str`. Returns the bytes.
static inline char* TF_TString_Rebuild(TF_TString* str, size_t size, size_t capacity,
                                       const char* kept, size_t kept_size) {
  TF_TString fresh;
  char* bytes = fresh.u.smll.str;
  TF_TString_Init(&fresh);
  if (capacity > SIZE_MAX >> 2) return NULL;
  if (capacity <= TF_TString_SmallCapacity) {
    fresh.u.smll.size = (uint8_t)TF_TString_ToInternalSizeT(size, TF_TSTR_SMALL);
  } else {
    fresh.u.large.size = TF_TString_ToInternalSizeT(size, TF_TSTR_LARGE);
    fresh.u.large.cap = capacity | 15;  // With the NUL, a multiple of 16.
    bytes = fresh.u.large.ptr = (char*)malloc(fresh.u.large.cap + 1);
    if (bytes == NULL) return NULL;
  }
  if (kept_size > size) kept_size = size;
  if (kept_size > 0) memcpy(bytes, kept, kept_size);
  bytes[size] = '\0';
  TF_TString_Dealloc(str);
  *str = fresh;
  return capacity <= TF_TString_SmallCapacity ? str->u.smll.str : str->u.large.ptr;
}

// Sets the length, keeps the bytes that still fit, and returns them for writing.
static inline char* TF_TString_ResizeUninitialized(TF_TString* str, size_t new_size) {
  const size_t old_size = TF_TString_GetSize(str);
  const size_t capacity = TF_TString_GetCapacity(str);
  const int wastes_block = new_size < old_size && new_size < capacity / 2;
  if (new_size <= TF_TString_SmallCapacity || new_size > capacity || wastes_block) {
    return TF_TString_Rebuild(str, new_size, new_size, TF_TString_GetDataPointer(str), old_size);
  }
  str->u.large.size = TF_TString_ToInternalSizeT(new_size, TF_TSTR_LARGE);
  str->u.large.ptr[new_size] = '\0';
  return str->u.large.ptr;
}

// Like TF_TString_ResizeUninitialized, and fills any new bytes with `c`.
static inline char* TF_TString_Resize(TF_TString* str, size_t new_size, char c) {
  const size_t old_size = TF_TString_GetSize(str);
  char* bytes = TF_TString_ResizeUninitialized(str, new_size);
  if (bytes != NULL && new_size > old_size) memset(bytes + old_size, c, new_size - old_size);
  return bytes;
}

// The bytes, for writing. A string that does not own them takes a copy first.
static inline char* TF_TString_GetMutableDataPointer(TF_TString* str) {
  const TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return str->u.smll.str;
  if (type == TF_TSTR_LARGE) return str->u.large.ptr;
  return TF_TString_ResizeUninitialized(str, TF_TString_GetSize(str));
}

// Makes room for `new_cap` bytes. Never shrinks.
static inline void TF_TString_Reserve(TF_TString* str, size_t new_cap) {
  const size_t size = TF_TString_GetSize(str);
  if (new_cap <= TF_TString_SmallCapacity || new_cap <= TF_TString_GetCapacity(str)) return;
  TF_TString_Rebuild(str, size, new_cap > size ? new_cap : size, TF_TString_GetDataPointer(str),
                     size);
}

// Like TF_TString_Reserve, but at least doubles, so that repeated growth takes linear time.
static inline void TF_TString_ReserveAmortized(TF_TString* str, size_t new_cap) {
  const size_t capacity = TF_TString_GetCapacity(str);
  if (new_cap > capacity) TF_TString_Reserve(str, new_cap > 2 * capacity ? new_cap : 2 * capacity);
}

// Makes `dst` refer to the bytes, which must outlive it.
static inline void TF_TString_AssignView(TF_TString* dst, const char* src, size_t size) {
  TF_TString_Dealloc(dst);
  dst->u.view.size = TF_TString_ToInternalSizeT(size, TF_TSTR_VIEW);
  dst->u.view.ptr = src;
}

// Makes `dst` own a copy of the bytes.
static inline void TF_TString_Copy(TF_TString* dst, const char* src, size_t size) {
  TF_TString_Rebuild(dst, size, size, src, size);
}

// Appends bytes, which must not lie in `dst`.
static inline void TF_TString_AppendN(TF_TString* dst, const char* src, size_t src_size) {
  const size_t old_size = TF_TString_GetSize(dst);
  char* bytes;
  if (src_size == 0 || src_size > SIZE_MAX - old_size) return;
  TF_TString_ReserveAmortized(dst, old_size + src_size);
  bytes = TF_TString_ResizeUninitialized(dst, old_size + src_size);
  if (bytes != NULL) memcpy(bytes + old_size, src, src_size);
}

// Appends another string.
static inline void TF_TString_Append(TF_TString* dst, const TF_TString* src) {
  TF_TString_AppendN(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
}

// Gives `dst` the value of `src`: a copy if `src` owns its bytes, and a view otherwise.
static inline void TF_TString_Assign(TF_TString* dst, const TF_TString* src) {
  if (dst == src) return;
  if (TF_TString_GetCapacity(src) > 0) {
    TF_TString_Copy(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
  } else {
    TF_TString_AssignView(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
  }
}

// Like TF_TString_Assign, but takes over the heap block of `src`, if any, and leaves `src` empty
// then.
static inline void TF_TString_Move(TF_TString* dst, TF_TString* src) {
  if (dst == src || TF_TString_GetType(src) != TF_TSTR_LARGE) {
    TF_TString_Assign(dst, src);
    return;
  }
  TF_TString_Dealloc(dst);
  *dst = *src;
  TF_TString_Init(src);
}

#endif  // TENSORFLOW_TSL_PLATFORM_CTSTRING_INTERNAL_H_
