// StringFormat, which writes summaries of tensors into a template.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "absl/strings/escaping.h"
#include "core/op/op.h"

namespace runnel {
namespace {

// With the digits that T always holds if they give the value back, otherwise with all that it
// needs.
template <std::floating_point T>
std::string FloatText(T value) {
  if (std::isnan(value)) return "nan";
  char text[32];
  const auto write = [&](int digits) {
    return std::to_chars(text, std::end(text), value, std::chars_format::general, digits).ptr;
  };
  char* end = write(std::numeric_limits<T>::digits10);
  T read_back = 0;
  std::from_chars(text, end, read_back);
  if (read_back != value) end = write(std::numeric_limits<T>::max_digits10);
  return {text, end};
}

std::string ElementText(const Tensor& tensor, int64_t index) {
  constexpr DTypeSet kPrintable = kRealTypes | DTypeSet{DType::kBool, DType::kString};
  std::string text = "?";
  Dispatch<kPrintable>(tensor.dtype(), [&]<typename T>() {
    const T& value = tensor.data<T>()[index];
    if constexpr (std::is_same_v<T, TString>) {
      text = StrCat("\"", absl::Utf8SafeCEscape(value.view()), "\"");
    } else if constexpr (std::is_integral_v<T>) {
      text = StrCat(+value);
    } else {
      text = FloatText<ComputeType<T>>(value);
    }
  }).IgnoreError();
  return text;
}

// Appends the `index`-th of the blocks that axes `axis` and later span, with `edge` items at each
// end of each axis, as NumPy lays it out.
void AppendBlock(const Tensor& tensor, int axis, int64_t index, int64_t edge, std::string& out) {
  if (axis == tensor.rank()) {
    out += ElementText(tensor, index);
    return;
  }
  const int inner_axes = tensor.rank() - axis - 1;
  const std::string gap =
      std::string(inner_axes, '\n') + std::string(inner_axes > 0 ? axis + 1 : 1, ' ');
  const int64_t size = tensor.dim(axis);
  out += '[';
  for (int64_t i = 0; i < size; ++i) {
    if (i > 0 || edge == 0) out += gap;
    if (i == edge && i < size - edge) {
      out += "...";
      i = size - edge - 1;
    } else {
      AppendBlock(tensor, axis + 1, index * size + i, edge, out);
    }
  }
  out += ']';
}

// The text around the placeholders. An empty placeholder stands between any two bytes.
StatusOr<std::vector<std::string_view>> TemplatePieces(const AttrMap& attrs) {
  std::string_view text = attrs["template"].AsString();
  const std::string& placeholder = attrs["placeholder"].AsString();
  std::vector<std::string_view> pieces;
  while (true) {
    const size_t end = text.find(placeholder, placeholder.empty() ? 1 : 0);
    if (end >= text.size()) break;
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + placeholder.size());
  }
  pieces.push_back(text);
  RN_REQUIRE(std::ssize(pieces) - 1 == attrs["T"].list_size(), "the template has ",
             pieces.size() - 1, " placeholders, but there are ", attrs["T"].list_size(), " inputs");
  return pieces;
}

Status FormatShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(TemplatePieces(context.attrs()).status());
  return ScalarShape(context);
}

Status StringFormat(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const auto pieces, TemplatePieces(context.attrs()));
  const int64_t edge = context.attrs()["summarize"].AsInt();
  std::string text(pieces[0]);
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.input(i).num_elements() == 0) {
      text += "[]";
    } else {
      AppendBlock(context.input(i), 0, 0, edge, text);
    }
    text += pieces[i + 1];
  }
  context.set_output(0, Tensor::String(text));
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "StringFormat",
     .inputs = "inputs: T",
     .outputs = "output: string",
     .attrs = "T: list(type) >= 0; template: string = '%s'; placeholder: string = '%s'; "
              "summarize: int = 3",
     .shape = FormatShape,
     .kernel = KernelFrom<StringFormat>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
