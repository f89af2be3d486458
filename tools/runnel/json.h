// Writes JSON.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace runnel::command {

// The functions below return JSON text, and take it as items and values.

// What is not UTF-8 becomes U+FFFD. Null gives null.
std::string JsonString(std::string_view text);
std::string JsonString(const char* text);
inline std::string JsonBool(bool value) { return value ? "true" : "false"; }
std::string JsonArray(const std::vector<std::string>& items);
using JsonMembers = std::vector<std::pair<std::string, std::string>>;
std::string JsonObject(const JsonMembers& members);

}  // namespace runnel::command
