#include "core/base/status.h"

#include <new>
#include <stdexcept>

namespace runnel {

Status ErrorMaker::Make(std::initializer_list<TextPart> parts) const {
  return {code, ConcatParts(parts)};
}

Status WithContextParts(const Status& status, std::initializer_list<TextPart> parts) {
  if (status.ok()) return status;
  return {status.code(), StrCat(ConcatParts(parts), ": ", status.message())};
}

Status CurrentExceptionStatus() noexcept {
  try {
    try {
      throw;
    } catch (const StatusException& error) {
      return error.status();
    } catch (const std::bad_alloc&) {
      return ResourceExhausted("out of memory");
    } catch (const std::length_error&) {
      return ResourceExhausted("out of memory: a size is beyond what can be allocated");
    } catch (const std::exception& error) {
      return Internal("unexpected exception: ", error.what());
    } catch (...) {
      return Internal("unexpected exception");
    }
  } catch (...) {
    // A status without a message allocates nothing.
    return {StatusCode::kResourceExhausted, ""};
  }
}

}  // namespace runnel
