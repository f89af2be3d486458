// Thin C++ wrappers over the public C API, shared by its black-box tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensorflow/c/c_api.h"

// Checks the outcome of the last call that was given `status`.
#define EXPECT_CODE(status, code) EXPECT_EQ(TF_GetCode(status), code) << TF_Message(status)
#define EXPECT_OK(status) EXPECT_CODE(status, TF_OK)
#define ASSERT_OK(status) ASSERT_EQ(TF_GetCode(status), TF_OK) << TF_Message(status)

// For promises that TensorFlow does not make, most often because it crashes there.
#define SKIP_ON_REFERENCE() \
  if (::runnel::client::IsReference()) GTEST_SKIP() << "only Runnel promises this"

inline bool operator==(TF_Output a, TF_Output b) { return a.oper == b.oper && a.index == b.index; }

namespace runnel::client {

using Dims = std::vector<int64_t>;
using Outputs = std::vector<TF_Output>;
using Operations = std::vector<TF_Operation*>;

// Whether the tests are linked to TensorFlow itself.
bool IsReference();

// Owns a handle, and converts to it.
template <typename T, void (*kDelete)(T*)>
class Owned {
 public:
  explicit Owned(T* handle = nullptr) : handle_(handle, kDelete) {}
  operator T*() const { return handle_.get(); }
  T* operator->() const { return handle_.get(); }
  T* get() const { return handle_.get(); }

 private:
  std::shared_ptr<T> handle_;
};

using Tensor = Owned<TF_Tensor, TF_DeleteTensor>;
using Function = Owned<TF_Function, TF_DeleteFunction>;

struct Status : Owned<TF_Status, TF_DeleteStatus> {
  Status() : Owned(TF_NewStatus()) {}
};

struct Buffer : Owned<TF_Buffer, TF_DeleteBuffer> {
  explicit Buffer(TF_Buffer* buffer = TF_NewBuffer()) : Owned(buffer) {}
  explicit Buffer(std::string_view bytes)
      : Owned(TF_NewBufferFromString(bytes.data(), bytes.size())) {}
  std::string bytes() const;
  // The text form of the message of that type in the buffer, on one line with single spaces.
  std::string Text(std::string_view message) const;
};

struct ImportOptions : Owned<TF_ImportGraphDefOptions, TF_DeleteImportGraphDefOptions> {
  ImportOptions() : Owned(TF_NewImportGraphDefOptions()) {}
};

struct SessionOptions : Owned<TF_SessionOptions, TF_DeleteSessionOptions> {
  SessionOptions() : Owned(TF_NewSessionOptions()) {}
};

// The binary form of a message, such as a "GraphDef", given in text form.
std::string Proto(std::string_view message, std::string_view text);

Tensor Floats(const Dims& dims, const std::vector<float>& values);
Tensor Ints(const Dims& dims, const std::vector<int32_t>& values);
Tensor Strings(const Dims& dims, const std::vector<std::string>& values);
inline Tensor Int(int32_t value) { return Ints({}, {value}); }

Dims DimsOf(const TF_Tensor* tensor);
std::vector<float> FloatsOf(const TF_Tensor* tensor);
std::vector<int32_t> IntsOf(const TF_Tensor* tensor);
std::vector<std::string> StringsOf(const TF_Tensor* tensor);

// Builds into a graph that it does not own. Operations without a name get a fresh one.
// Only the functions that return a code may fail.
class GraphView {
 public:
  explicit GraphView(TF_Graph* graph) : graph_(graph) {}
  operator TF_Graph*() const { return graph_; }

  TF_OperationDescription* Describe(const char* type, const Outputs& inputs = {},
                                    const char* name = nullptr);
  static TF_Output Finish(TF_OperationDescription* description);
  static TF_Code TryFinish(TF_OperationDescription* description);

  TF_Output Op(const char* type, const Outputs& inputs = {}, const char* name = nullptr);
  TF_Output ListOp(const char* type, const Outputs& list, const char* name = nullptr);
  TF_Output Placeholder(TF_DataType type = TF_INT32, const char* name = nullptr);
  TF_Output ShapedPlaceholder(const Dims& dims, TF_DataType type = TF_FLOAT);
  TF_Output Const(const Tensor& value, const char* name = nullptr);
  TF_Output Variable(const Dims& dims);  // A handle to an int32 resource variable.
  TF_Output Read(TF_Output variable);

  TF_Code Import(std::string_view graph_def_text,
                 const TF_ImportGraphDefOptions* options = nullptr);

  TF_Output Find(const char* name, int index = 0) const;
  std::vector<std::string> Names() const;  // In the order of creation.
  // What is known of a shape: "[2,?]", or "?" for an unknown rank.
  std::string Shape(TF_Output output) const;

 private:
  TF_Graph* graph_;
  int unnamed_ = 0;
};

class Graph : public GraphView {
 public:
  Graph() : GraphView(TF_NewGraph()), owner_(*this) {}

 private:
  Owned<TF_Graph, TF_DeleteGraph> owner_;
};

// What an operation reads and waits for, as in a NodeDef: "a", "b:1", "^c". The last are sorted.
std::vector<std::string> InputNames(TF_Operation* operation);

class Session {
 public:
  using Feeds = std::vector<std::pair<TF_Output, Tensor>>;

  explicit Session(TF_Graph* graph, std::string_view config_text = "");
  explicit Session(TF_Session* session) : owner_(session) {}
  operator TF_Session*() const { return owner_; }

  // Leaves its outcome in `status`.
  std::vector<Tensor> Run(const Feeds& feeds, const Outputs& fetches,
                          const Operations& targets = {}, const TF_Buffer* options = nullptr,
                          TF_Buffer* metadata = nullptr);
  // Fetches int32 scalars, which must succeed.
  std::vector<int32_t> RunInts(const Feeds& feeds, const Outputs& fetches);

  Status status;

 private:
  static void Delete(TF_Session* session);

  Owned<TF_Session, Delete> owner_;
};

}  // namespace runnel::client
