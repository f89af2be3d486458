// How MLIR's TensorFlow dialect spells types, strings and attributes.
#pragma once

#include <string>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/op/attr.h"

namespace runnel {

// In quotes.
std::string MlirString(std::string_view text);

// "f32".
std::string MlirElementType(DType type);
// "tensor<?x3xf32>".
std::string MlirTensorType(std::string_view element_type, const PartialShape& shape = {});

// `symbol_of` gives a function's "@name".
std::string MlirAttribute(const AttrValue& value,
                          FunctionRef<std::string(const FunctionValue&)> symbol_of);

}  // namespace runnel
