// Attrs, signatures and graphs, to and from upb messages. Private to core/formats.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/formats/graph_proto.h"
#include "core/formats/proto/graph.upb.h"
#include "core/formats/tensor_messages.h"

namespace runnel {

StatusOr<AttrValue> ReadAttr(const runnel_pb_AttrValue* proto, FillBudget& budget);
void WriteAttr(const AttrValue& value, runnel_pb_AttrValue* proto, Arena& arena);

StatusOr<AttrMap> ReadAttrs(std::span<const runnel_pb_AttrEntry* const> entries,
                            FillBudget& budget);

// `add` appends an entry to the attrs of `owner`.
template <typename Message>
void WriteAttrs(const AttrMap& attrs, runnel_pb_AttrEntry* (*add)(Message*, upb_Arena*),
                Message* owner, Arena& arena) {
  for (const auto& [name, value] : attrs) {
    runnel_pb_AttrEntry* entry = add(owner, arena);
    runnel_pb_AttrEntry_set_key(entry, Alias(name));
    WriteAttr(value, runnel_pb_AttrEntry_mutable_value(entry, arena), arena);
  }
}

StatusOr<Signature> ReadSignature(const runnel_pb_OpDef* proto, FillBudget& budget);
void WriteSignature(const Signature& signature, runnel_pb_OpDef* proto, Arena& arena);

StatusOr<GraphDef> ReadGraph(const runnel_pb_GraphDef* proto);

// Applies `read`, which returns a StatusOr<T>, to each element of a repeated field.
template <typename T, typename Element, typename Read>
StatusOr<std::vector<T>> ReadEach(std::span<const Element> elements, const Read& read) {
  std::vector<T> values;
  values.reserve(elements.size());
  for (const Element& element : elements) {
    RN_ASSIGN_OR_RETURN(T value, read(element));
    values.push_back(std::move(value));
  }
  return values;
}

std::vector<std::string> ReadStrings(std::span<const upb_StringView> strings);

}  // namespace runnel
