#include "core/device/device_name.h"

#include <charconv>
#include <ranges>

namespace runnel {
namespace {

bool ParseNumber(std::string_view text, std::optional<int>& number) {
  if (text == "*") return true;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number.emplace());
  return error == std::errc() && stop == end && *number >= 0;
}

bool ParseWord(std::string_view text, std::optional<std::string>& word) {
  if (text != "*") word = text;
  return !text.empty() && text.find(':') == std::string_view::npos;
}

// Splits "a:b" at its first colon; the second half is "*" if there is none.
std::pair<std::string_view, std::string_view> SplitAtColon(std::string_view text) {
  const size_t colon = text.find(':');
  return {text.substr(0, colon), colon == std::string_view::npos ? "*" : text.substr(colon + 1)};
}

bool ParsePart(std::string_view part, DeviceName& name) {
  const auto [key, value] = SplitAtColon(part);
  if (key.size() == part.size()) return false;
  if (key == "job") return ParseWord(value, name.job);
  if (key == "replica") return ParseNumber(value, name.replica);
  if (key == "task") return ParseNumber(value, name.task);
  auto [type, id] = SplitAtColon(key == "device" ? value : part);
  if (type == "cpu") type = "CPU";
  if (type == "gpu") type = "GPU";
  if (key != "device" && type != "CPU" && type != "GPU") return false;
  return ParseWord(type, name.type) && ParseNumber(id, name.id);
}

}  // namespace

bool DeviceName::MatchesCpu(int num_cpus) const {
  return id.value_or(0) < num_cpus && Matches("CPU", id.value_or(0));
}

bool DeviceName::Matches(std::string_view local_type, int local_id) const {
  return !ConflictsWith({"localhost", 0, 0, std::string(local_type), local_id});
}

bool DeviceName::ConflictsWith(const DeviceName& other) const {
  const auto differ = [](const auto& a, const auto& b) { return a && b && a != b; };
  return differ(job, other.job) || differ(replica, other.replica) || differ(task, other.task) ||
         differ(type, other.type) || differ(id, other.id);
}

DeviceName DeviceName::CompletedBy(const DeviceName& other) const {
  const bool is_other_type = type && other.type && type != other.type;
  return {job ? job : other.job, replica ? replica : other.replica, task ? task : other.task,
          type ? type : other.type, id || is_other_type ? id : other.id};
}

void AppendText(std::string& out, const DeviceName& name) {
  if (name.job) out += StrCat("/job:", *name.job);
  if (name.replica) out += StrCat("/replica:", *name.replica);
  if (name.task) out += StrCat("/task:", *name.task);
  if (name.type || name.id) {
    out += StrCat("/device:", name.type.value_or("*"), ":", name.id ? StrCat(*name.id) : "*");
  }
}

std::string LocalDeviceName(std::string_view type, int id) {
  return StrCat(DeviceName{"localhost", 0, 0, std::string(type), id});
}

StatusOr<DeviceName> ParseDeviceName(std::string_view text) {
  DeviceName name;
  for (const auto part : std::views::split(text, '/')) {
    RN_REQUIRE(part.empty() || ParsePart({part.begin(), part.end()}, name),
               "Malformed device specification '", text, "'");
  }
  return name;
}

}  // namespace runnel
