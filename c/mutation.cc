// Changing operations that are already in a graph.
#include <algorithm>
#include <vector>

#include "c/graph.h"
#include "c/utf8_text.h"
#include "core/formats/graph_proto.h"

namespace runnel::c {
namespace {

// Guards `body`, which is given the graph and a node that belongs to it.
template <typename Body>
void Mutate(TF_Graph* graph, TF_Operation* op, TF_Status* status, const Body& body) noexcept {
  Guard(status, [&]() -> Status {
    const LockedGraph locked(graph);
    RN_RETURN_IF_ERROR(locked->CheckNode(FromC(op)));
    RN_RETURN_IF_ERROR(body(locked, FromC(op)));
    locked.shapes().NodeChanged(*FromC(op));
    return OkStatus();
  });
}

bool IsWhile(const Node& node) {
  return node.op_name() == "While" || node.op_name() == "StatelessWhile";
}

// Callers announce a loop's new inputs in its attr T before they add them. A node's types always
// match its inputs here, so T grows only as each one arrives.
bool AnnouncesWhileInputs(const Node& node, std::string_view attr_name, const AttrValue& value) {
  const std::span<const DType> types = node.input_types();
  return IsWhile(node) && attr_name == "T" && value.AsTypes().size() > types.size() &&
         std::equal(types.begin(), types.end(), value.AsTypes().begin());
}

}  // namespace

extern "C" {

void TF_UpdateEdge(TF_Graph* graph, TF_Output new_src, TF_Input dst, TF_Status* status) {
  Mutate(graph, dst.oper, status, [&](const LockedGraph& locked, Node* node) {
    const Output source = FromC(new_src);
    RN_RETURN_IF_ERROR(locked->CheckOutput(source));
    if (dst.index >= 0 && dst.index < node->num_inputs()) {
      const PartialShape before = locked.shapes().ShapeOf(node->input(dst.index));
      const PartialShape after = locked.shapes().ShapeOf(source);
      RN_REQUIRE(before.IsCompatibleWith(after), "Cannot update edge, incompatible shapes: ", after,
                 " and ", before);
    }
    RN_RETURN_IF_ERROR(locked->SetInput(node, dst.index, source));
    locked.shapes().Check(*node).IgnoreError();  // The edge has changed; a run will object.
    return OkStatus();
  });
}

void TF_AddOperationControlInput(TF_Graph* graph, TF_Operation* op, TF_Operation* input) {
  Mutate(graph, op, nullptr, [&](const LockedGraph& locked, Node* node) {
    return locked->AddControlInput(node, FromC(input));
  });
}

void TF_RemoveAllControlInputs(TF_Graph* graph, TF_Operation* op) {
  Mutate(graph, op, nullptr, [&](const LockedGraph& locked, Node* node) {
    locked->RemoveControlInputs(node);
    return OkStatus();
  });
}

void TF_SetAttr(TF_Graph* graph, TF_Operation* op, const char* attr_name,
                TF_Buffer* attr_value_proto, TF_Status* status) {
  Mutate(graph, op, status, [&](const LockedGraph& locked, Node* node) -> Status {
    RN_ASSIGN_OR_RETURN(AttrValue value,
                        ParseAttrValue(Bytes(attr_value_proto, "attr_value_proto")));
    if (AnnouncesWhileInputs(*node, Text(attr_name, "attr_name"), value)) return OkStatus();
    AttrMap attrs = node->stored_attrs();
    attrs.Set(Utf8Text(attr_name, "attr_name"), std::move(value));
    return locked->Amend(node, std::move(attrs));
  });
}

void TF_ClearAttr(TF_Graph* graph, TF_Operation* op, const char* attr_name, TF_Status* status) {
  Mutate(graph, op, status, [&](const LockedGraph& locked, Node* node) {
    AttrMap attrs = node->stored_attrs();
    attrs.Erase(Text(attr_name, "attr_name"));
    return locked->Amend(node, std::move(attrs));
  });
}

void TF_SetFullType(TF_Graph* /*graph*/, TF_Operation* /*op*/,
                    const TF_Buffer* /*full_type_proto*/) {}

void TF_SetRequestedDevice(TF_Graph* graph, TF_Operation* op, const char* device) {
  Mutate(graph, op, nullptr, [&](const LockedGraph& locked, Node* node) {
    locked->SetDevice(node, Utf8Text(device, "device"));
    return OkStatus();
  });
}

void TF_AddWhileInputHack(TF_Graph* graph, TF_Output new_src, TF_Operation* dst,
                          TF_Status* status) {
  Mutate(graph, dst, status, [&](const LockedGraph& locked, Node* node) {
    if (!IsWhile(*node))
      return Internal("node '", node->name(), "' is ", node->op_name(), ", not While");
    const Output source = FromC(new_src);
    RN_RETURN_IF_ERROR(locked->CheckOutput(source));
    AttrMap attrs = node->stored_attrs();
    std::vector<DType> types = attrs["T"].AsTypes();
    types.push_back(BaseType(source.type()));
    attrs.Set("T", std::move(types));
    if (std::vector<PartialShape> shapes = attrs["output_shapes"].AsShapes();
        std::ssize(shapes) == node->num_inputs()) {
      shapes.emplace_back();
      attrs.Set("output_shapes", std::move(shapes));
    }
    return locked->Amend(node, std::move(attrs), {&source, 1});
  });
}

}  // extern "C"
}  // namespace runnel::c
