// What an op or a function takes and gives: TensorFlow's OpDef.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/op/attr.h"

namespace runnel {

// The most tensors that one node may take or give.
inline constexpr int64_t kMaxArity = 1 << 22;

// An input or output: one tensor, or a list of them. `opaque`, here and below, holds the wire bytes
// of the fields that are only carried from import to export.
struct ArgSpec {
  std::string name;
  DType type = DType::kInvalid;  // Unless an attr gives it.
  std::string type_attr;
  std::string number_attr;     // Set for a list of one type.
  std::string type_list_attr;  // Set for a list of mixed types.
  bool is_ref = false;
  std::string opaque;

  bool is_list() const { return !number_attr.empty() || !type_list_attr.empty(); }
  // How many tensors it stands for, given complete attrs.
  int Length(const AttrMap& attrs) const;
};

struct AttrSpec {
  std::string name;
  AttrKind kind = AttrKind::kNone;
  bool is_list = false;
  std::optional<AttrValue> default_value;
  std::optional<int64_t> minimum;  // Of an int, or of a list's length.
  DTypeSet allowed_types;          // Empty allows all.
  std::vector<std::string> allowed_strings;
};

struct Signature {
  std::string name;
  std::vector<ArgSpec> inputs;
  std::vector<ArgSpec> outputs;
  std::vector<AttrSpec> attrs;
  std::vector<std::string> control_outputs;
  bool is_stateful = false;
  bool is_commutative = false;
  bool is_aggregate = false;
  bool allows_uninitialized_input = false;
  std::string opaque;

  // Null if absent.
  const AttrSpec* FindAttr(std::string_view attr_name) const;
};

// Parses the spec strings of TF_OpDefinitionBuilder, each list separated by semicolons:
//   inputs  "values: N * T; axis: int32"
//   attrs   "N: int >= 2; T: {half, float} = DT_FLOAT; padding: {'SAME', 'VALID'}"
StatusOr<Signature> ParseSignature(std::string_view name, std::string_view inputs,
                                   std::string_view outputs, std::string_view attrs);

// Sets the type and length attrs that `attrs` lacks and that the flat inputs determine. List
// lengths can be found when all of the lists without one are equally long.
Status InferAttrs(const Signature& signature, std::span<const DType> input_types, AttrMap& attrs);

// Adds defaults, then checks that every declared attr is present, of its kind and within its
// limits. Placeholders pass. Attrs that the signature does not declare are left alone.
Status CompleteAttrs(const Signature& signature, AttrMap& attrs);

// The type of each tensor that `args` stand for, given complete attrs.
StatusOr<std::vector<DType>> ExpandTypes(std::span<const ArgSpec> args, const AttrMap& attrs);

// Checks the number and types of flat inputs. A reference may be given for a plain input.
Status CheckInputTypes(const Signature& signature, const AttrMap& attrs,
                       std::span<const DType> input_types);

// Where an argument's tensors lie among a node's flat inputs or outputs.
struct ArgRange {
  int start = 0;
  int length = 0;
};
std::optional<ArgRange> FindArg(std::span<const ArgSpec> args, const AttrMap& attrs,
                                std::string_view name);

}  // namespace runnel
