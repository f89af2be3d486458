// How errors are made and passed on.
#pragma once

// clang-format off
#include <cstdint>  // Abseil relies on this coming first.
// clang-format on

#include <exception>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/base/text.h"

namespace runnel {

using absl::OkStatus;
using absl::Status;
using absl::StatusCode;
using absl::StatusOr;

// Makes a status of one code from printable parts: InvalidArgument("axis ", axis, " is negative").
struct ErrorMaker {
  template <typename... Parts>
  Status operator()(const Parts&... parts) const {
    return Make({TextPart(parts)...});
  }
  [[gnu::cold]] Status Make(std::initializer_list<TextPart> parts) const;

  StatusCode code;
};

inline constexpr ErrorMaker Aborted{StatusCode::kAborted};
inline constexpr ErrorMaker AlreadyExists{StatusCode::kAlreadyExists};
inline constexpr ErrorMaker Cancelled{StatusCode::kCancelled};
inline constexpr ErrorMaker DataLoss{StatusCode::kDataLoss};
inline constexpr ErrorMaker DeadlineExceeded{StatusCode::kDeadlineExceeded};
inline constexpr ErrorMaker FailedPrecondition{StatusCode::kFailedPrecondition};
inline constexpr ErrorMaker Internal{StatusCode::kInternal};
inline constexpr ErrorMaker InvalidArgument{StatusCode::kInvalidArgument};
inline constexpr ErrorMaker NotFound{StatusCode::kNotFound};
inline constexpr ErrorMaker OutOfRange{StatusCode::kOutOfRange};
inline constexpr ErrorMaker PermissionDenied{StatusCode::kPermissionDenied};
inline constexpr ErrorMaker ResourceExhausted{StatusCode::kResourceExhausted};
inline constexpr ErrorMaker Unimplemented{StatusCode::kUnimplemented};
inline constexpr ErrorMaker Unknown{StatusCode::kUnknown};

// The error `status` with "<parts>: " before its message. An OK status stays OK.
Status WithContextParts(const Status& status, std::initializer_list<TextPart> parts);
template <typename... Parts>
Status WithContext(const Status& status, const Parts&... parts) {
  return WithContextParts(status, {TextPart(parts)...});
}

// Exceptions serve only where every caller would do nothing but pass the error on: out of memory
// (std::bad_alloc) and impossible tensor sizes (StatusException). The executor and the C boundary
// catch them.
class StatusException : public std::exception {
 public:
  explicit StatusException(Status status) : status_(std::move(status)) {}
  const Status& status() const { return status_; }

 private:
  Status status_;
};

inline void ThrowIfError(const Status& status) {
  if (!status.ok()) throw StatusException(status);
}

// The status for the exception being handled. Call only from a catch block. Never throws.
Status CurrentExceptionStatus() noexcept;

// Returns body(), or the status for what it threw.
template <typename Body>
Status CatchExceptions(Body&& body) noexcept {
  try {
    return body();
  } catch (...) {
    return CurrentExceptionStatus();
  }
}

}  // namespace runnel

#define RN_RETURN_IF_ERROR(...)                                                   \
  do {                                                                            \
    if (::runnel::Status rn_status = (__VA_ARGS__); !rn_status.ok()) [[unlikely]] \
      return rn_status;                                                           \
  } while (false)

// Returns INVALID_ARGUMENT, with the other arguments as its message, unless `condition` holds.
#define RN_REQUIRE(condition, ...)                   \
  do {                                               \
    if (!(condition)) [[unlikely]]                   \
      return ::runnel::InvalidArgument(__VA_ARGS__); \
  } while (false)

// RN_ASSIGN_OR_RETURN(int axis, CanonicalAxis(...)) unwraps a StatusOr or returns its error.
#define RN_ASSIGN_OR_RETURN(target, ...) \
  RN_ASSIGN_OR_RETURN_VIA(RN_CONCAT(rn_result_, __LINE__), target, __VA_ARGS__)
#define RN_ASSIGN_OR_RETURN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                       \
  if (!result.ok()) [[unlikely]]                     \
    return std::move(result).status();               \
  target = *std::move(result)

#define RN_CONCAT(a, b) RN_CONCAT_EXPANDED(a, b)
#define RN_CONCAT_EXPANDED(a, b) a##b
