// Initializes a table from a text file with one entry on each line.
#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/base/arithmetic.h"
#include "core/base/files.h"
#include "core/op/op.h"
#include "core/op/resource.h"
#include "kernels/common/resource/handle_op.h"
#include "kernels/lookup/table.h"

namespace runnel {
namespace {

// Besides these, key_index and value_index may be the number of a column.
constexpr int64_t kWholeLine = -2;
constexpr int64_t kLineNumber = -1;

// The first `limit` lines, or all if that is negative.
StatusOr<std::vector<std::string_view>> SplitLines(std::string_view text, int64_t limit) {
  std::vector<std::string_view> lines;
  while (!text.empty() && std::ssize(lines) != limit) {
    const std::string_view line = text.substr(0, text.find('\n'));
    RN_REQUIRE(!line.empty(), "line ", lines.size() + 1, " is empty");
    lines.push_back(line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  RN_REQUIRE(std::ssize(lines) >= limit, "vocab_size is ", limit, ", but there are only ",
             lines.size(), " lines");
  if (lines.empty()) return OutOfRange("there are no entries");
  return lines;
}

StatusOr<std::string_view> Field(std::string_view line, int64_t column, char delimiter) {
  if (column == kWholeLine) return line;
  for (int64_t i = 0; i < column; ++i) {
    const size_t end = line.find(delimiter);
    RN_REQUIRE(end != std::string_view::npos, "expected at least ", SaturatingAdd(column, 1),
               " columns, but there are ", i + 1);
    line.remove_prefix(end + 1);
  }
  return line.substr(0, line.find(delimiter));
}

Status Parse(std::string_view field, TString& text) {
  text = field;
  return OkStatus();
}

template <typename T>
Status Parse(std::string_view field, T& number) {
  std::string_view digits = absl::StripAsciiWhitespace(field);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  RN_REQUIRE(error == std::errc() && end == digits.end(), "\"", field, "\" is not a valid ",
             kDTypeOf<T>);
  return OkStatus();
}

// The keys or the values, with an element for each line.
StatusOr<Tensor> ReadColumn(std::span<const std::string_view> lines, int64_t column, DType type,
                            const AttrMap& attrs) {
  Tensor result(type, {std::ssize(lines)});
  if (column == kLineNumber) {
    RN_REQUIRE(type == DType::kInt64, "line numbers are int64, but the table needs ", type);
    int64_t number = attrs["offset"].AsInt();
    for (int64_t& element : result.flat<int64_t>()) {
      element = std::exchange(number, SaturatingAdd(number, 1));
    }
    return result;
  }
  constexpr DTypeSet kTypes = kIndexTypes | kFloatAndDouble | DTypeSet{DType::kString};
  RN_REQUIRE(kTypes.contains(type), "cannot read ", type, " from text");
  const char delimiter = attrs["delimiter"].AsString()[0];
  RN_RETURN_IF_ERROR(Dispatch<kTypes>(type, [&]<typename T>() {
    for (size_t i = 0; i < lines.size(); ++i) {
      const StatusOr<std::string_view> field = Field(lines[i], column, delimiter);
      const Status status = field.ok() ? Parse(*field, result.data<T>()[i]) : field.status();
      if (!status.ok()) return WithContext(status, "line ", i + 1);
    }
    return OkStatus();
  }));
  return result;
}

// Lines end in LF or CRLF, and any other CR is dropped; but a file that would be a single line with
// CRs inside has those as its line ends.
void NormalizeLineEnds(std::string& text) {
  const size_t last_letter = text.find_last_not_of("\r\n");
  const bool is_one_line = text.find('\n') > last_letter;
  if (is_one_line) std::replace(text.data(), text.data() + last_letter, '\r', '\n');
  std::erase(text, '\r');
}

Status ImportText(std::string text, const AttrMap& attrs, FixedTable& table) {
  NormalizeLineEnds(text);
  RN_ASSIGN_OR_RETURN(const auto lines, SplitLines(text, attrs["vocab_size"].AsInt()));
  RN_ASSIGN_OR_RETURN(const Tensor keys,
                      ReadColumn(lines, attrs["key_index"].AsInt(), table.key().type, attrs));
  RN_ASSIGN_OR_RETURN(const Tensor values,
                      ReadColumn(lines, attrs["value_index"].AsInt(), table.value().type, attrs));
  const Status status = table.Import(keys, values);
  // Graphs share a table among initializers, of which the first to run counts.
  return table.size() > 0 ? OkStatus() : status;
}

Status FromFileShape(ShapeContext& context) {
  const std::string& delimiter = context.attrs()["delimiter"].AsString();
  RN_REQUIRE(delimiter.size() == 1, "the delimiter must be one byte, but is \"", delimiter, "\"");
  return context.InputOfRank(1, 0).status();
}

Status FromFile(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  RN_ASSIGN_OR_RETURN(FixedTable * table, ObjectIn<FixedTable>(context.input(0)));
  const std::string path(context.input(1).scalar<TString>().view());
  RN_REQUIRE(!path.empty(), "the file name is empty");
  RN_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  return WithContext(ImportText(std::move(text), context.attrs(), *table), path);
}

constexpr OpEntry kFromFile = {
    .attrs =
        "key_index: int >= -2; value_index: int >= -2; vocab_size: int >= -1 = -1; "
        "delimiter: string = '\\011'; offset: int = 0",
    .shape = FromFileShape,
    .kernel = KernelFrom<FromFile>};

constexpr OpEntry kOps[] = {
    OpaqueHandleOp("InitializeTableFromTextFile", "table_handle: Ref(string); filename: string",
                   kFromFile),
    OpaqueHandleOp("InitializeTableFromTextFileV2", "table_handle: resource; filename: string",
                   kFromFile),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
