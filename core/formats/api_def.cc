// Derives ApiDefs from OpDefs, and merges overrides into them.
#include "core/formats/api_def.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/formats/proto/catalog.upb.h"
#include "core/formats/proto/graph.upb.h"
#include "core/formats/text_format.h"
#include "core/formats/upb_support.h"

namespace runnel {
namespace {

using ApiDef = runnel_pb_ApiDef;
using Arg = runnel_pb_ApiDef_Arg;
using Attr = runnel_pb_ApiDef_Attr;

std::string_view TakeLine(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

// Turns each `field: <<END` ... `END` into a quoted string.
std::string QuoteHereDocuments(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::string_view line = TakeLine(text);
    const size_t colon = line.find(':');
    const size_t value = colon == line.npos ? colon : line.find_first_not_of(' ', colon + 1);
    if (value != line.npos && line.substr(value).starts_with("<<")) {
      result += line.substr(0, value);
      const std::string_view marker = line.substr(value + 2);
      std::string document;
      while (!text.empty() && !(line = TakeLine(text)).starts_with(marker)) {
        document.append(line).push_back('\n');
      }
      if (!document.empty()) document.pop_back();
      result += '"' + absl::CEscape(document) + '"';
      line = line.starts_with(marker) ? line.substr(marker.size()) : "";
    }
    result.append(line).push_back('\n');
  }
  return result;
}

void DeriveArg(const runnel_pb_OpDef_ArgDef* from, Arg* arg) {
  runnel_pb_ApiDef_Arg_set_name(arg, runnel_pb_OpDef_ArgDef_name(from));
  runnel_pb_ApiDef_Arg_set_rename_to(arg, runnel_pb_OpDef_ArgDef_name(from));
  runnel_pb_ApiDef_Arg_set_description(arg, runnel_pb_OpDef_ArgDef_description(from));
}

ApiDef* Derive(const runnel_pb_OpDef* op, Arena& arena) {
  ApiDef* api = runnel_pb_ApiDef_new(arena);
  runnel_pb_ApiDef_set_graph_op_name(api, runnel_pb_OpDef_name(op));
  runnel_pb_ApiDef_set_visibility(api, runnel_pb_ApiDef_VISIBLE);
  runnel_pb_ApiDef_Endpoint_set_name(runnel_pb_ApiDef_add_endpoint(api, arena),
                                     runnel_pb_OpDef_name(op));
  for (const auto* input : Repeated(runnel_pb_OpDef_input_arg, op)) {
    DeriveArg(input, runnel_pb_ApiDef_add_in_arg(api, arena));
    runnel_pb_ApiDef_add_arg_order(api, runnel_pb_OpDef_ArgDef_name(input), arena);
  }
  for (const auto* output : Repeated(runnel_pb_OpDef_output_arg, op)) {
    DeriveArg(output, runnel_pb_ApiDef_add_out_arg(api, arena));
  }
  for (const auto* from : Repeated(runnel_pb_OpDef_attr, op)) {
    Attr* attr = runnel_pb_ApiDef_add_attr(api, arena);
    runnel_pb_ApiDef_Attr_set_name(attr, runnel_pb_OpDef_AttrDef_name(from));
    runnel_pb_ApiDef_Attr_set_rename_to(attr, runnel_pb_OpDef_AttrDef_name(from));
    runnel_pb_ApiDef_Attr_set_description(attr, runnel_pb_OpDef_AttrDef_description(from));
    if (const auto* value = runnel_pb_OpDef_AttrDef_default_value(from)) {
      runnel_pb_ApiDef_Attr_set_default_value(attr, const_cast<runnel_pb_AttrValue*>(value));
    }
  }
  runnel_pb_ApiDef_set_summary(api, runnel_pb_OpDef_summary(op));
  runnel_pb_ApiDef_set_description(api, runnel_pb_OpDef_description(op));
  return api;
}

template <typename Message>
void OverrideText(upb_StringView (*get)(const Message*), void (*set)(Message*, upb_StringView),
                  const Message* from, Message* to) {
  if (get(from).size != 0) set(to, get(from));
}

void Override(const Arg* from, Arg* to) {
  OverrideText(runnel_pb_ApiDef_Arg_rename_to, runnel_pb_ApiDef_Arg_set_rename_to, from, to);
  OverrideText(runnel_pb_ApiDef_Arg_description, runnel_pb_ApiDef_Arg_set_description, from, to);
}

void Override(const Attr* from, Attr* to) {
  OverrideText(runnel_pb_ApiDef_Attr_rename_to, runnel_pb_ApiDef_Attr_set_rename_to, from, to);
  OverrideText(runnel_pb_ApiDef_Attr_description, runnel_pb_ApiDef_Attr_set_description, from, to);
  if (const auto* value = runnel_pb_ApiDef_Attr_default_value(from)) {
    runnel_pb_ApiDef_Attr_set_default_value(to, const_cast<runnel_pb_AttrValue*>(value));
  }
}

// Overrides the inputs, outputs or attrs of `to` with those of `from` that have the same names.
template <typename Member>
Status OverrideMembers(const Member* const* (*members)(const ApiDef*, size_t*),
                       upb_StringView (*name_of)(const Member*), const ApiDef* from,
                       const ApiDef* to) {
  const auto targets = Repeated(members, to);
  for (const Member* member : Repeated(members, from)) {
    const std::string_view name = View(name_of(member));
    const auto target = std::ranges::find(targets, name, [&](auto* m) { return View(name_of(m)); });
    if (target == targets.end()) {
      return FailedPrecondition("the ApiDef of ", View(runnel_pb_ApiDef_graph_op_name(to)),
                                " describes '", name, "', which the op does not have");
    }
    Override(member, const_cast<Member*>(*target));
  }
  return OkStatus();
}

Status OverrideArgOrder(const ApiDef* from, ApiDef* to, Arena& arena) {
  const auto order = Repeated(runnel_pb_ApiDef_arg_order, from);
  if (order.empty()) return OkStatus();
  const auto old_order = Repeated(runnel_pb_ApiDef_arg_order, to);
  if (!std::ranges::is_permutation(order, old_order, upb_StringView_IsEqual)) {
    return FailedPrecondition("the arg_order of ", View(runnel_pb_ApiDef_graph_op_name(to)),
                              " must name each of its ", old_order.size(), " inputs once");
  }
  std::ranges::copy(order, runnel_pb_ApiDef_resize_arg_order(to, order.size(), arena));
  return OkStatus();
}

Status Override(const ApiDef* from, ApiDef* to, Arena& arena) {
  if (runnel_pb_ApiDef_visibility(from) != runnel_pb_ApiDef_DEFAULT_VISIBILITY) {
    runnel_pb_ApiDef_set_visibility(to, runnel_pb_ApiDef_visibility(from));
  }
  if (const auto endpoints = Repeated(runnel_pb_ApiDef_endpoint, from); !endpoints.empty()) {
    std::ranges::transform(
        endpoints, runnel_pb_ApiDef_resize_endpoint(to, endpoints.size(), arena),
        [](const auto* endpoint) { return const_cast<runnel_pb_ApiDef_Endpoint*>(endpoint); });
  }
  RN_RETURN_IF_ERROR(OverrideMembers(runnel_pb_ApiDef_in_arg, runnel_pb_ApiDef_Arg_name, from, to));
  RN_RETURN_IF_ERROR(
      OverrideMembers(runnel_pb_ApiDef_out_arg, runnel_pb_ApiDef_Arg_name, from, to));
  RN_RETURN_IF_ERROR(OverrideMembers(runnel_pb_ApiDef_attr, runnel_pb_ApiDef_Attr_name, from, to));
  RN_RETURN_IF_ERROR(OverrideArgOrder(from, to, arena));
  OverrideText(runnel_pb_ApiDef_summary, runnel_pb_ApiDef_set_summary, from, to);
  OverrideText(runnel_pb_ApiDef_description, runnel_pb_ApiDef_set_description, from, to);
  std::string description = String(runnel_pb_ApiDef_description(to));
  const std::string prefix = String(runnel_pb_ApiDef_description_prefix(from));
  const std::string suffix = String(runnel_pb_ApiDef_description_suffix(from));
  if (!prefix.empty()) description = prefix + "\n" + description;
  if (!suffix.empty()) description += "\n" + suffix;
  runnel_pb_ApiDef_set_description(to, arena.Copy(description));
  return OkStatus();
}

// Replaces each `old_name` in the documentation with `new_name`.
void ApplyRenames(ApiDef* api, Arena& arena) {
  std::vector<Arg*> args;
  std::vector<Attr*> attrs;
  std::vector<std::pair<std::string, std::string>> renames;
  const auto note = [&](upb_StringView from, upb_StringView to) {
    renames.emplace_back('`' + String(from) + '`', '`' + String(to) + '`');
  };
  for (const auto accessor : {runnel_pb_ApiDef_in_arg, runnel_pb_ApiDef_out_arg}) {
    for (const Arg* arg : Repeated(accessor, api)) {
      args.push_back(const_cast<Arg*>(arg));
      note(runnel_pb_ApiDef_Arg_name(arg), runnel_pb_ApiDef_Arg_rename_to(arg));
    }
  }
  for (const Attr* attr : Repeated(runnel_pb_ApiDef_attr, api)) {
    attrs.push_back(const_cast<Attr*>(attr));
    note(runnel_pb_ApiDef_Attr_name(attr), runnel_pb_ApiDef_Attr_rename_to(attr));
  }
  const auto renamed = [&](upb_StringView text) {
    return arena.Copy(absl::StrReplaceAll(View(text), renames));
  };
  for (Arg* arg : args) {
    runnel_pb_ApiDef_Arg_set_description(arg, renamed(runnel_pb_ApiDef_Arg_description(arg)));
  }
  for (Attr* attr : attrs) {
    runnel_pb_ApiDef_Attr_set_description(attr, renamed(runnel_pb_ApiDef_Attr_description(attr)));
  }
  runnel_pb_ApiDef_set_summary(api, renamed(runnel_pb_ApiDef_summary(api)));
  runnel_pb_ApiDef_set_description(api, renamed(runnel_pb_ApiDef_description(api)));
}

}  // namespace

struct ApiDefMap::Definitions {
  Arena arena;  // Holds the messages, and the bytes that they were parsed from.
  std::map<std::string_view, ApiDef*> by_op;
};

ApiDefMap::ApiDefMap() : definitions_(std::make_unique<Definitions>()) {}
ApiDefMap::~ApiDefMap() = default;

StatusOr<std::unique_ptr<ApiDefMap>> ApiDefMap::Create(std::string_view op_list) {
  std::unique_ptr<ApiDefMap> map(new ApiDefMap);
  auto& [arena, by_op] = *map->definitions_;
  RN_ASSIGN_OR_RETURN(const auto* ops, PARSE_PROTO(arena, OpList, View(arena.Copy(op_list))));
  for (const auto* op : Repeated(runnel_pb_OpList_op, ops)) {
    by_op[View(runnel_pb_OpDef_name(op))] = Derive(op, arena);
  }
  return map;
}

Status ApiDefMap::Put(std::string_view text) {
  auto& [arena, by_op] = *definitions_;
  RN_ASSIGN_OR_RETURN(const std::string bytes, TextToBinary("ApiDefs", QuoteHereDocuments(text)));
  RN_ASSIGN_OR_RETURN(const auto* overrides, PARSE_PROTO(arena, ApiDefs, View(arena.Copy(bytes))));
  for (const ApiDef* api : Repeated(runnel_pb_ApiDefs_op, overrides)) {
    const auto found = by_op.find(View(runnel_pb_ApiDef_graph_op_name(api)));
    if (found != by_op.end()) RN_RETURN_IF_ERROR(Override(api, found->second, arena));
  }
  return OkStatus();
}

StatusOr<std::string> ApiDefMap::Get(std::string_view op) const {
  const auto found = definitions_->by_op.find(op);
  if (found == definitions_->by_op.end()) return NotFound("there is no ApiDef for the op ", op);
  Arena arena;
  const std::string original = SERIALIZE_PROTO(arena, ApiDef, found->second);
  RN_ASSIGN_OR_RETURN(ApiDef * copy, PARSE_PROTO(arena, ApiDef, original));
  ApplyRenames(copy, arena);
  return SERIALIZE_PROTO(arena, ApiDef, copy);
}

}  // namespace runnel
