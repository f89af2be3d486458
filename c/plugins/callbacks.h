// Checks the structs that plug-ins fill, and calls the functions in them.
#pragma once

#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "c/boundary.h"

namespace runnel::c {

// Calls function(arguments..., status), and gives that status.
template <typename Function, typename... Arguments>
Status CallWithStatus(Function* function, Arguments... arguments) {
  TF_Status status;
  function(arguments..., &status);
  return std::move(status.value);
}

// A struct for a plug-in to fill. One that was compiled with a later header may know more fields,
// so there is room behind it.
template <typename Struct>
struct Fillable {
  explicit Fillable(size_t struct_size) { fields.struct_size = struct_size; }

  Struct* operator->() { return &fields; }
  const Struct* operator->() const { return &fields; }

  // Call once it is filled. Zeroes the fields that the plug-in does not know of.
  Status Accept(std::string_view name) {
    const size_t size = fields.struct_size;
    if (size < sizeof(size)) return FailedPrecondition(name, ".struct_size must be set");
    if (size < sizeof(Struct))
      std::memset(reinterpret_cast<char*>(&fields) + size, 0, sizeof(Struct) - size);
    return OkStatus();
  }

  Struct fields{};
  char later_fields[512] = {};
};

struct RequiredField {
  const char* name;
  bool is_set;
};

#define RN_REQUIRED_FIELD(table, field) \
  ::runnel::c::RequiredField { #field, (table).field != nullptr }

inline Status CheckFieldsAreSet(std::string_view table,
                                std::initializer_list<RequiredField> fields) {
  for (const RequiredField& field : fields) {
    if (!field.is_set)
      return FailedPrecondition(table, ".", field.name, " is required, but is null");
  }
  return OkStatus();
}

inline Status CheckMajorVersion(std::string_view interface, int given, int supported) {
  if (given == supported) return OkStatus();
  return FailedPrecondition("it needs version ", given, " of the ", interface,
                            " interface, but this library has version ", supported);
}

// Copies as many of `strings` to `storage` as `values` has room to point to.
inline Status CopyStrings(std::span<const std::string> strings, char** values, size_t* lengths,
                          int max_values, void* storage, size_t storage_size) {
  const size_t count = std::min(Array(values, max_values, "values").size(), strings.size());
  Array(lengths, max_values, "lengths");
  Bytes(storage, storage_size, "storage");
  size_t used = 0;
  for (size_t i = 0; i < count; ++i) {
    RN_REQUIRE(strings[i].size() <= storage_size - used, "a storage of ", storage_size,
               " bytes is too small for ", count, " strings");
    values[i] = static_cast<char*>(storage) + used;
    lengths[i] = strings[i].copy(values[i], strings[i].size());
    used += lengths[i];
  }
  return OkStatus();
}

}  // namespace runnel::c
