// The guard that every C function runs under, and the checks of its pointer arguments.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "tensorflow/c/tf_buffer.h"
#include "tensorflow/c/tf_status.h"

struct TSL_Status {
  runnel::Status value;
};

namespace runnel::c {

// Runs `body`, which returns a Status or nothing, and stores the outcome, exceptions included.
// `status` may be null, as it is for functions that take none.
template <typename Body>
void Guard(TF_Status* status, const Body& body) noexcept {
  Status outcome = CatchExceptions([&] {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return OkStatus();
    } else {
      return body();
    }
  });
  if (status != nullptr) status->value = std::move(outcome);
}

// For a call that has no status: `owner`, unless it is null, keeps the first error of such calls
// for a later one to report.
template <typename Owner, typename Body>
void GuardAndRemember(Owner* owner, const Body& body) noexcept {
  if (owner == nullptr) return;
  TF_Status status;
  Guard(&status, body);
  owner->first_error.Update(status.value);
}

// Like Guard, for a `body` that returns a T or a StatusOr<T>. Returns that, or else `on_failure`.
template <typename T, typename Body>
T GuardOr(T on_failure, TF_Status* status, const Body& body) noexcept {
  T result = on_failure;
  Guard(status, [&]() -> Status {
    if constexpr (std::is_convertible_v<decltype(body()), T>) {
      result = body();
    } else {
      RN_ASSIGN_OR_RETURN(result, body());
    }
    return OkStatus();
  });
  return result;
}

// The same, with null for failure.
template <typename T, typename Body>
T* GuardOrNull(TF_Status* status, const Body& body) noexcept {
  return GuardOr<T*>(nullptr, status, body);
}

// The checks below throw INVALID_ARGUMENT to the guard. `name` is that of the C parameter.

[[noreturn, gnu::cold]] void ThrowNull(const char* name);
[[noreturn, gnu::cold]] void ThrowNegative(const char* name, int count);

template <typename T>
T& Required(T* pointer, const char* name) {
  if (pointer == nullptr) ThrowNull(name);
  return *pointer;
}

// An array, which may be null if it is empty.
template <typename T>
std::span<T> Array(T* items, int count, const char* name) {
  if (count < 0) ThrowNegative(name, count);
  if (items == nullptr && count > 0) ThrowNull(name);
  return {items, static_cast<size_t>(count)};
}

inline std::string_view Text(const char* text, const char* name) { return &Required(text, name); }

std::vector<std::string> Texts(const char* const* texts, int count, const char* name);

inline std::string_view Bytes(const void* data, size_t size, const char* name) {
  if (data == nullptr && size > 0) ThrowNull(name);
  return {static_cast<const char*>(data), size};
}

inline std::string_view Bytes(const TF_Buffer* buffer, const char* name) {
  const TF_Buffer& checked = Required(buffer, name);
  return Bytes(checked.data, checked.length, name);
}

// Checks that a buffer can receive a result.
TF_Buffer& EmptyBuffer(TF_Buffer* buffer, const char* name);

// Copies `bytes`, followed by a NUL, to memory that free() releases.
char* MallocCopy(std::string_view bytes);
// Makes an empty buffer, or a new one, own a copy of `bytes`.
void Fill(TF_Buffer& buffer, std::string_view bytes);
TF_Buffer* NewBuffer(std::string_view bytes);

}  // namespace runnel::c
