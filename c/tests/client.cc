// Thin C++ wrappers over the public C API, shared by its black-box tests.
#include "c/tests/client.h"

#include <algorithm>

#include "core/formats/text_format.h"

namespace runnel::client {
namespace {

template <typename T>
Tensor MakeTensor(TF_DataType type, const Dims& dims, const std::vector<T>& values) {
  const Tensor tensor(TF_AllocateTensor(type, dims.data(), static_cast<int>(dims.size()),
                                        values.size() * sizeof(T)));
  std::ranges::copy(values, static_cast<T*>(TF_TensorData(tensor)));
  return tensor;
}

template <typename T>
std::vector<T> Elements(const TF_Tensor* tensor, TF_DataType type) {
  if (tensor == nullptr || TF_TensorType(tensor) != type) {
    ADD_FAILURE() << "expected a tensor of type " << type;
    return {};
  }
  const auto* data = static_cast<const T*>(TF_TensorData(tensor));
  return {data, data + TF_TensorElementCount(tensor)};
}

}  // namespace

#ifdef RUNNEL_TESTS_REFERENCE
bool IsReference() { return true; }
#else
bool IsReference() { return false; }
#endif

std::string Buffer::bytes() const {
  return get()->length == 0 ? ""
                            : std::string(static_cast<const char*>(get()->data), get()->length);
}

std::string Buffer::Text(std::string_view message) const {
  const auto text = BinaryToText(message, bytes());
  if (!text.ok()) return text.status().ToString();
  std::string line;
  for (const char c : *text) {
    if (c != ' ' && c != '\n') {
      line += c;
    } else if (!line.empty() && line.back() != ' ') {
      line += ' ';
    }
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

std::string Proto(std::string_view message, std::string_view text) {
  const auto bytes = TextToBinary(message, text);
  EXPECT_TRUE(bytes.ok()) << bytes.status().ToString();
  return bytes.ok() ? *bytes : "";
}

Tensor Floats(const Dims& dims, const std::vector<float>& values) {
  return MakeTensor(TF_FLOAT, dims, values);
}

Tensor Ints(const Dims& dims, const std::vector<int32_t>& values) {
  return MakeTensor(TF_INT32, dims, values);
}

Tensor Strings(const Dims& dims, const std::vector<std::string>& values) {
  auto* strings = new TF_TString[values.size()]();
  for (size_t i = 0; i < values.size(); ++i)
    TF_StringCopy(&strings[i], values[i].data(), values[i].size());
  const auto release = [](void* data, size_t size, void*) {
    auto* owned = static_cast<TF_TString*>(data);
    for (size_t i = 0; i < size / sizeof(TF_TString); ++i) TF_StringDealloc(&owned[i]);
    delete[] owned;
  };
  return Tensor(TF_NewTensor(TF_STRING, dims.data(), static_cast<int>(dims.size()), strings,
                             values.size() * sizeof(TF_TString), release, nullptr));
}

Dims DimsOf(const TF_Tensor* tensor) {
  Dims dims(TF_NumDims(tensor));
  for (int i = 0; i < TF_NumDims(tensor); ++i) dims[i] = TF_Dim(tensor, i);
  return dims;
}

std::vector<float> FloatsOf(const TF_Tensor* tensor) { return Elements<float>(tensor, TF_FLOAT); }

std::vector<int32_t> IntsOf(const TF_Tensor* tensor) { return Elements<int32_t>(tensor, TF_INT32); }

std::vector<std::string> StringsOf(const TF_Tensor* tensor) {
  std::vector<std::string> strings;
  for (const TF_TString& string : Elements<TF_TString>(tensor, TF_STRING)) {
    strings.emplace_back(TF_StringGetDataPointer(&string), TF_StringGetSize(&string));
  }
  return strings;
}

TF_OperationDescription* GraphView::Describe(const char* type, const Outputs& inputs,
                                             const char* name) {
  const std::string fresh = type + std::string("_") + std::to_string(unnamed_++);
  TF_OperationDescription* description =
      TF_NewOperation(graph_, type, name != nullptr ? name : fresh.c_str());
  for (const TF_Output input : inputs) TF_AddInput(description, input);
  return description;
}

TF_Output GraphView::Finish(TF_OperationDescription* description) {
  const Status status;
  TF_Operation* operation = TF_FinishOperation(description, status);
  EXPECT_OK(status);
  return {operation, 0};
}

TF_Code GraphView::TryFinish(TF_OperationDescription* description) {
  const Status status;
  const TF_Operation* operation = TF_FinishOperation(description, status);
  EXPECT_EQ(operation != nullptr, TF_GetCode(status) == TF_OK);
  return TF_GetCode(status);
}

TF_Output GraphView::Op(const char* type, const Outputs& inputs, const char* name) {
  return Finish(Describe(type, inputs, name));
}

TF_Output GraphView::ListOp(const char* type, const Outputs& list, const char* name) {
  TF_OperationDescription* description = Describe(type, {}, name);
  TF_AddInputList(description, list.data(), static_cast<int>(list.size()));
  return Finish(description);
}

TF_Output GraphView::Placeholder(TF_DataType type, const char* name) {
  TF_OperationDescription* description = Describe("Placeholder", {}, name);
  TF_SetAttrType(description, "dtype", type);
  return Finish(description);
}

TF_Output GraphView::ShapedPlaceholder(const Dims& dims, TF_DataType type) {
  TF_OperationDescription* description = Describe("Placeholder");
  TF_SetAttrType(description, "dtype", type);
  TF_SetAttrShape(description, "shape", dims.data(), static_cast<int>(dims.size()));
  return Finish(description);
}

TF_Output GraphView::Const(const Tensor& value, const char* name) {
  TF_OperationDescription* description = Describe("Const", {}, name);
  TF_SetAttrType(description, "dtype", TF_TensorType(value));
  TF_SetAttrTensor(description, "value", value, Status());
  return Finish(description);
}

TF_Output GraphView::Variable(const Dims& dims) {
  const std::string name = "variable_" + std::to_string(unnamed_++);
  TF_OperationDescription* description = Describe("VarHandleOp", {}, name.c_str());
  TF_SetAttrString(description, "shared_name", name.data(), name.size());
  TF_SetAttrType(description, "dtype", TF_INT32);
  TF_SetAttrShape(description, "shape", dims.data(), static_cast<int>(dims.size()));
  return Finish(description);
}

TF_Output GraphView::Read(TF_Output variable) {
  TF_OperationDescription* description = Describe("ReadVariableOp", {variable});
  TF_SetAttrType(description, "dtype", TF_INT32);
  return Finish(description);
}

TF_Code GraphView::Import(std::string_view graph_def_text,
                          const TF_ImportGraphDefOptions* options) {
  const Status status;
  const ImportOptions defaults;
  TF_GraphImportGraphDef(graph_, Buffer(Proto("GraphDef", graph_def_text)),
                         options != nullptr ? options : defaults, status);
  return TF_GetCode(status);
}

TF_Output GraphView::Find(const char* name, int index) const {
  return {TF_GraphOperationByName(graph_, name), index};
}

std::vector<std::string> GraphView::Names() const {
  std::vector<std::string> names;
  size_t position = 0;
  while (TF_Operation* operation = TF_GraphNextOperation(graph_, &position)) {
    names.emplace_back(TF_OperationName(operation));
  }
  return names;
}

std::string GraphView::Shape(TF_Output output) const {
  const Status status;
  const int rank = TF_GraphGetTensorNumDims(graph_, output, status);
  EXPECT_OK(status);
  if (rank < 0) return "?";
  Dims dims(rank);
  TF_GraphGetTensorShape(graph_, output, dims.data(), rank, status);
  EXPECT_OK(status);
  std::string text = "[";
  for (const int64_t dim : dims) {
    if (text.size() > 1) text += ',';
    text += dim < 0 ? "?" : std::to_string(dim);
  }
  return text + "]";
}

std::vector<std::string> InputNames(TF_Operation* operation) {
  std::vector<std::string> names;
  for (int i = 0; i < TF_OperationNumInputs(operation); ++i) {
    const TF_Output input = TF_OperationInput({operation, i});
    names.push_back(TF_OperationName(input.oper) +
                    (input.index == 0 ? "" : ":" + std::to_string(input.index)));
  }
  Operations controls(TF_OperationNumControlInputs(operation));
  TF_OperationGetControlInputs(operation, controls.data(), static_cast<int>(controls.size()));
  for (TF_Operation* control : controls)
    names.push_back(std::string("^") + TF_OperationName(control));
  std::sort(names.begin() + TF_OperationNumInputs(operation), names.end());
  return names;
}

Session::Session(TF_Graph* graph, std::string_view config_text) {
  const SessionOptions options;
  const std::string config = Proto("ConfigProto", config_text);
  TF_SetConfig(options, config.data(), config.size(), status);
  EXPECT_OK(status);
  owner_ = Owned<TF_Session, Delete>(TF_NewSession(graph, options, status));
  EXPECT_OK(status);
}

void Session::Delete(TF_Session* session) {
  const Status status;
  TF_DeleteSession(session, status);
  EXPECT_OK(status);
}

std::vector<Tensor> Session::Run(const Feeds& feeds, const Outputs& fetches,
                                 const Operations& targets, const TF_Buffer* options,
                                 TF_Buffer* metadata) {
  Outputs inputs;
  std::vector<TF_Tensor*> values;
  for (const auto& [input, value] : feeds) {
    inputs.push_back(input);
    values.push_back(value);
  }
  std::vector<TF_Tensor*> results(fetches.size());
  TF_SessionRun(owner_, options, inputs.data(), values.data(), static_cast<int>(inputs.size()),
                fetches.data(), results.data(), static_cast<int>(fetches.size()), targets.data(),
                static_cast<int>(targets.size()), metadata, status);
  return {results.begin(), results.end()};
}

std::vector<int32_t> Session::RunInts(const Feeds& feeds, const Outputs& fetches) {
  std::vector<int32_t> values;
  for (const Tensor& result : Run(feeds, fetches)) {
    for (const int32_t value : IntsOf(result)) values.push_back(value);
  }
  EXPECT_OK(status);
  return values;
}

}  // namespace runnel::client
