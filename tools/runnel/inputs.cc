#include "tools/runnel/inputs.h"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "tools/runnel/files.h"
#include "tools/runnel/json_array.h"
#include "tools/runnel/npy.h"
#include "tools/runnel/npz.h"
#include "tools/runnel/request_body.h"

namespace runnel::command {
namespace {

struct Assignment {
  std::optional<std::string> key;
  std::string value;
};

// An equals sign within JSON or after an @ ends no key.
Assignment Split(const std::string& text) {
  const size_t end = text.find_first_of("=[\"{@");
  if (end == std::string::npos || text[end] != '=') return {std::nullopt, text};
  return {text.substr(0, end), text.substr(end + 1)};
}

// Returns read(), and names the input and `source` if that fails.
template <typename Read>
Array Reading(const Endpoint& input, const std::string& source, const Read& read) {
  try {
    return read();
  } catch (const Failure& failure) {
    throw Failure("input '", input.key, "' should be ", input.Declared(), ": ",
                  source.empty() ? "" : Concat("in '", source, "', "), failure.what());
  }
}

Dims WithOnes(Dims dims) {
  std::ranges::replace(dims, -1, 1);
  return dims;
}

bool Admits(const Dims& declared, const Dims& given) {
  return std::ranges::equal(declared, given, [](int64_t a, int64_t b) { return a < 0 || a == b; });
}

// In the input's type, if it has its shape.
Array Fitted(Array value, const Endpoint& input, const Options& options) {
  const Dims dims = value.dims();
  const std::string given = Describe(value.type().dtype, dims);
  if ((value.type().dtype == TF_STRING) != (input.dtype == TF_STRING))
    throw Failure("the value is ", given);
  if (input.dims && !options.any_shape && !Admits(*input.dims, dims)) {
    Dims batched = dims;
    batched.insert(batched.begin(), 1);
    throw Failure("the value is ", given,
                  Admits(*input.dims, batched) ? ", which lacks the batch dimension" : "");
  }
  return value.type().dtype == input.dtype ? std::move(value) : value.As(input.dtype);
}

Array FromJson(const Json& json, const Endpoint& input) {
  // An empty list says nothing of the dimensions within it.
  if (json.kind == Json::Kind::kArray && json.items.empty() && input.dims && !input.dims->empty()) {
    Dims dims = WithOnes(*input.dims);
    dims[0] = 0;
    return {input.dtype, dims};
  }
  return ArrayFromJson(json, input.dtype);
}

Array FromBytes(std::string_view bytes, const Endpoint& input) {
  Array value(TF_STRING, Dims(input.dims ? input.dims->size() : 0, 1));
  value.Set(0, bytes);
  return value;
}

// In either case.
bool HasExtension(const std::string& path, std::string_view extension) {
  return path.size() >= extension.size() && strncasecmp(&path[path.size() - extension.size()],
                                                        extension.data(), extension.size()) == 0;
}

Array ReadValue(const std::string& text, const Endpoint& input, const Options& options) {
  const bool is_bytes = text.starts_with('@');
  const bool is_npy = !is_bytes && (HasExtension(text, ".npy") || HasExtension(text, ".npz"));
  const std::string path =
      is_bytes || is_npy || HasExtension(text, ".json") ? text.substr(is_bytes ? 1 : 0) : "";
  FileContents file = {text};
  try {
    if (!path.empty()) file = ReadFile(path);
  } catch (const Failure& failure) {
    throw Failure("input '", input.key, "': ", failure.what());
  }
  const std::string_view contents = file.bytes;
  return Reading(input, path, [&] {
    if (is_bytes && !path.empty()) return Fitted(FromBytes(contents, input), input, options);
    if (is_npy && IsNpz(contents)) return Fitted(ArrayFromNpz(contents, input.key), input, options);
    return Fitted(
        is_npy ? ArrayFromNpy(contents, file.owner) : FromJson(ParseJson(contents), input), input,
        options);
  });
}

// Returns read(), and names the file if that fails.
auto InFile(const std::string& path, const auto& read) {
  try {
    return read();
  } catch (const Failure& failure) {
    throw Failure("in '", path, "', ", failure.what());
  }
}

void FeedArchive(const std::string& path, std::string_view contents, const Options& options,
                 Request& request) {
  for (const NpzMember& member : InFile(path, [&] { return NpzMembers(contents); })) {
    // numpy.savez gives this name to an array that has none.
    const Endpoint input =
        request.FindInput(member.name == "arr_0" ? std::nullopt : std::optional(member.name));
    request.Feed(input,
                 Reading(input, path, [&] { return Fitted(member.Read(), input, options); }));
  }
}

void FeedBody(const std::string& path, Json body, const Options& options, Request& request) {
  const auto values =
      InFile(path, [&] { return InputsOfBody(std::move(body), request.InputKeys()); });
  for (const auto& [key, value] : values) {
    const Endpoint input = request.FindInput(key);
    request.Feed(input, Reading(input, path,
                                [&] { return Fitted(FromJson(value, input), input, options); }));
  }
}

Dims ParseDims(std::string_view text) {
  Dims dims;
  for (const char* next = text.begin(); next != text.end();) {
    const auto [end, error] = std::from_chars(next, text.end(), dims.emplace_back());
    if (error != std::errc() || dims.back() < 0 || (end != text.end() && *end != ','))
      throw UsageError("--shape takes lengths, as in KEY=1,128, not '", text, "'");
    next = end == text.end() ? end : end + 1;
  }
  return dims;
}

Array MadeUp(TF_DataType dtype, const Dims& dims) {
  Array value(dtype, dims);
  uint16_t state[3] = {1, 2, 3};
  const char kind = value.type().kind;
  for (int64_t i = 0; (kind == 'f' || kind == 'c') && i < value.size(); ++i)
    value.Set(i, Number{erand48(state)});
  return value;
}

}  // namespace

Request RequestWithGivenInputs(const RN_Model* model, const Options& options) {
  const std::string path = options.inputs_file.value_or("");
  const FileContents file = options.inputs_file ? ReadFile(path) : FileContents{"{}"};
  const std::string_view contents = file.bytes;
  Json body;
  if (!IsNpz(contents)) {
    body = InFile(path, [&] { return ParseJson(contents); });
    if (body.kind != Json::Kind::kObject)
      throw Failure("'", path, "' should hold an object, such as {\"KEY\": [[1, 2]]}");
  }
  const char* signature = TextOrNull(options.signature);
  if (const std::string named = SignatureOfBody(body); signature == nullptr && !named.empty())
    signature = Call(RN_ModelFindSignature, model, named.c_str())->key;

  Request request(model, signature, options.outputs);
  if (IsNpz(contents)) {
    FeedArchive(path, contents, options, request);
  } else {
    FeedBody(path, std::move(body), options, request);
  }
  for (const std::string& text : options.inputs) {
    const auto [key, value] = Split(text);
    const Endpoint input = request.FindInput(key);
    request.Feed(input, ReadValue(value, input, options));
  }
  return request;
}

void FeedMadeUpInputs(const Options& options, Request& request) {
  for (const std::string& text : options.shapes) {
    const auto [key, lengths] = Split(text);
    const Dims dims = ParseDims(lengths);
    const Endpoint input = request.FindInput(key);
    request.Feed(input, Reading(input, "",
                                [&] { return Fitted(MadeUp(input.dtype, dims), input, options); }));
  }
  for (const Endpoint& input : request.MissingInputs()) {
    if (!input.dims) {
      throw Failure("input '", input.key, "' is ", input.Declared(),
                    ", of no declared rank; give it with --shape or --input");
    }
    request.Feed(input,
                 Reading(input, "", [&] { return MadeUp(input.dtype, WithOnes(*input.dims)); }));
  }
}

}  // namespace runnel::command
