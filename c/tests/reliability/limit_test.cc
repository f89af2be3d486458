// Each limit refuses what is beyond it by name, in little memory; and caches stop growing.
#include <unistd.h>

#include <algorithm>

#include "c/eager/tests/fixture.h"
#include "c/tests/functions.h"
#include "c/tests/reliability/faults.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int64_t kMebibyte = 1 << 20;

class Limits : public Eager {
 protected:
  Limits() { faults::CapMemory(8 * kMebibyte); }
  ~Limits() override { EXPECT_FALSE(faults::LiftMemoryCap()) << "it asked for too much memory"; }

  void ExpectRefusal(TF_Code code, const std::string& cause) {
    EXPECT_CODE(status, code);
    EXPECT_THAT(TF_Message(status), HasSubstr(cause));
  }

  void ImportBytes(const std::string& bytes) {
    TF_GraphImportGraphDef(graph_, Buffer(bytes), ImportOptions(), status);
  }
  void Import(const std::string& text) { ImportBytes(Proto("GraphDef", text)); }
  void ImportTensor(const std::string& fields) {
    Import(R"(node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } }
                     attr { key: "value" value { tensor { dtype: DT_FLOAT )" +
           fields + "} } } }");
  }

  std::vector<Tensor> Run(TF_Output fetch) {
    Session session(graph_);
    session.status = status;
    return session.Run({}, {fetch});
  }
  void Fill(const std::vector<int32_t>& dims) {
    const TF_Output sizes = graph_.Placeholder();
    Session session(graph_);
    session.status = status;
    session.Run({{sizes, Ints({std::ssize(dims)}, dims)}},
                {graph_.Op("Fill", {sizes, graph_.Float(1)})});
  }

  // Returns the name of a function that negates its argument within `depth` calls.
  std::string DefineNestedCalls(int depth) {
    std::string library;
    for (int level = 1; level <= depth; ++level) {
      const std::string callee = level == 1 ? "'Neg' attr { key: 'T' value { type: DT_FLOAT } }"
                                            : "'f" + std::to_string(level - 1) + "'";
      library += "function { signature { name: 'f" + std::to_string(level) + R"('
          input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT } }
          ret { key: 'y' value: 'n:y:0' } node_def { name: 'n' input: 'x' op: )" +
                 callee + "} }";
    }
    Import("library { " + library + "}");
    return "f" + std::to_string(depth);
  }

  GraphWithFunctions graph_;
};

std::string Repeated(const std::string& text, int count) {
  std::string repeats;
  for (int i = 0; i < count; ++i) repeats += text;
  return repeats;
}

// The wire form of a field that holds bytes or a message.
std::string Field(int number, const std::string& contents) {
  std::string bytes(1, static_cast<char>(number << 3 | 2));
  size_t length = contents.size();
  for (; length >= 0x80; length >>= 7) bytes += static_cast<char>(length | 0x80);
  return bytes + static_cast<char>(length) + contents;
}

TEST_F(Limits, Rank) {
  Fill(std::vector(254, 1));
  EXPECT_OK(status);
  Fill(std::vector(255, 1));
  ExpectRefusal(TF_INVALID_ARGUMENT, "254");
  ImportTensor("tensor_shape {" + Repeated("dim { size: 1 }", 255) + "}");
  ExpectRefusal(TF_INVALID_ARGUMENT, "254");
}

TEST_F(Limits, ElementsAndBytesOfATensor) {
  Fill({INT32_MAX, INT32_MAX, 3});
  ExpectRefusal(TF_INVALID_ARGUMENT, "too many elements");
  Fill({1 << 22, 1 << 22, 2});
  ExpectRefusal(TF_RESOURCE_EXHAUSTED, "140737488355328 bytes");
}

TEST_F(Limits, TensorsThatAFileDoesNotBack) {
  const std::string shape = "tensor_shape { dim { size: 5000000000 } } ";
  ImportTensor(shape + "tensor_content: 'four'");
  ExpectRefusal(TF_INVALID_ARGUMENT, "4 are given");
  for (const char* values : {"float_val: 1", ""}) {
    ImportTensor(shape + values);
    ExpectRefusal(TF_RESOURCE_EXHAUSTED, "2147483648 bytes");
  }
}

TEST_F(Limits, CheckpointsThatTheirDataDoesNotBack) {
  faults::LiftMemoryCap();
  const std::string path = NewFolder() + "/model";
  const TF_Output prefix = graph_.Const(Text(path));
  const TF_Output large =
      graph_.Op("Fill", {graph_.Const(Ints({1}, {1 << 20})), graph_.Const(Int(1))});
  Session(graph_).Run({}, {}, {AddSave(graph_, prefix, large).oper});
  ASSERT_EQ(truncate((path + ".data-00000-of-00001").c_str(), 100), 0);
  faults::CapMemory(kMebibyte);
  Run(AddRestore(graph_, prefix));
  ExpectRefusal(TF_OUT_OF_RANGE, "truncated");
}

TEST_F(Limits, SizeOfASavedModel) {
  for (const char* name : {"/saved_model.pb", "/saved_model.pbtxt"}) {
    const std::string folder = NewFolder();
    WriteBytes(folder + name, "");
    ASSERT_EQ(truncate((folder + name).c_str(), int64_t{1} << 31), 0);  // It takes no space.
    EXPECT_EQ(LoadModel(folder, SessionOptions(), graph_, status), nullptr);
    ExpectRefusal(TF_DATA_LOSS, "2 GiB");
    unlink((folder + name).c_str());
  }
}

TEST_F(Limits, OutputsOfANodeAndOfAGraph) {
  const auto unpack = [](int number, int outputs) {
    return "node { name: 'u" + std::to_string(number) + R"(' op: 'Unpack' input: 'x'
        attr { key: 'T' value { type: DT_FLOAT } } attr { key: 'num' value { i: )" +
           std::to_string(outputs) + "} } }";
  };
  const std::string placeholder =
      "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }";
  Import(placeholder + unpack(0, INT32_MAX));
  ExpectRefusal(TF_INVALID_ARGUMENT, "4194304");
  faults::CapMemory(160 * kMebibyte);
  std::string nodes = placeholder;
  for (int i = 0; i < 1000; ++i) nodes += unpack(i, 1 << 22);
  Import(nodes);
  ExpectRefusal(TF_INVALID_ARGUMENT, "524288");

  const Buffer within_limit(Proto("GraphDef", placeholder + unpack(0, 1 << 19)));
  const ImportOptions renaming;
  TF_ImportGraphDefOptionsSetUniquifyNames(renaming, 1);
  for (int i = 0; i < 64; ++i) TF_GraphImportGraphDef(graph_, within_limit, renaming, status);
  ExpectRefusal(TF_INVALID_ARGUMENT, "33554432");
}

TEST_F(Limits, NestingOfAttrs) {
  constexpr int kDepth = 3000;
  std::string entry;  // Of a map of attrs, whose value is a function with such a map.
  for (int i = 0; i < kDepth; ++i) entry = Field(1, "f") + Field(2, Field(10, Field(2, entry)));
  ImportBytes(Field(1, Field(1, "n") + Field(2, "NoOp") + Field(5, entry)));
  ExpectRefusal(TF_INVALID_ARGUMENT, "nest too deeply");

  const std::string folder = NewFolder();
  WriteBytes(folder + "/saved_model.pbtxt",
             "meta_graphs { graph_def { node {" + Repeated("attr { value { func {", kDepth));
  LoadModel(folder, SessionOptions(), graph_, status);
  ExpectRefusal(TF_DATA_LOSS, "100 deep");
}

TEST_F(Limits, NestingOfFrames) {
  const Attrs frame = {{"frame_name", "s: 'frame'"}};
  TF_Output value = graph_.Float(1);
  for (int i = 0; i < 49; ++i) value = AddOp(graph_, "Enter", {value}, frame);
  for (int i = 0; i < 49; ++i) value = graph_.Op("Exit", {value});
  Run(value);
  ExpectRefusal(TF_INVALID_ARGUMENT, "limit of 48");
}

TEST_F(Limits, NestingOfCalls) {
  TF_Output x = graph_.Float(2);
  TF_Output y = graph_.Op(DefineNestedCalls(200).c_str(), {x});
  EXPECT_THAT(FloatsOf(Run(y)[0]), ElementsAre(-2));
  TF_Output slope{};
  TF_AddGradients(graph_, &y, 1, &x, 1, nullptr, status, &slope);
  ExpectRefusal(TF_UNIMPLEMENTED, "64");
}

TEST_F(Limits, Recursion) {
  Import(R"(library { function {
      signature { name: 'f' input_arg { name: 'x' type: DT_FLOAT }
                  output_arg { name: 'y' type: DT_FLOAT } }
      node_def { name: 'n' op: 'f' input: 'x' } ret { key: 'y' value: 'n:y:0' } } })");
  Run(graph_.Op("f", {graph_.Float(1)}));
  ExpectRefusal(TF_RESOURCE_EXHAUSTED, "limit of 10000");
}

// Calls use(0), use(1) and so on. Once `capacity` of them have filled a cache, twice as many more
// must not take even half as much again.
void ExpectBounded(int capacity, const std::function<void(int)>& use) {
  faults::LiftMemoryCap();
  const int64_t empty = faults::LiveBytes();
  for (int i = 0; i < capacity; ++i) use(i);
  const int64_t full = faults::LiveBytes();
  for (int i = capacity; i < 3 * capacity; ++i) use(i);
  EXPECT_LE(faults::LiveBytes() - full, (full - empty) / 2);
}

TEST_F(Limits, ProgramsOfASession) {
  Outputs values;
  for (int i = 0; i < 40; ++i) values.push_back(graph_.Const(Int(i)));
  Session session(graph_);
  ExpectBounded(512, [&](int i) {
    EXPECT_THAT(session.RunInts({}, {values[i / 40], values[i % 40]}), ElementsAre(i / 40, i % 40));
  });
}

TEST_F(Limits, TheOrderOfARequestMakesNoNewProgram) {
  Session::Feeds feeds;
  Outputs fetches;
  for (int i = 0; i < 5; ++i) {
    feeds.emplace_back(graph_.Placeholder(), Int(i));
    fetches.push_back(graph_.Op("Neg", {feeds[i].first}));
  }
  Session session(graph_);
  std::vector<int> order = {0, 1, 2, 3, 4};
  ExpectBounded(10, [&](int /*i*/) {
    std::ranges::next_permutation(order);
    std::ranges::rotate(feeds, feeds.begin() + 1);
    Outputs shuffled = {fetches[2]};
    std::vector<int32_t> expected = {-2};
    for (const int position : order) {
      shuffled.push_back(fetches[position]);
      expected.push_back(-position);
    }
    EXPECT_EQ(session.RunInts(feeds, shuffled), expected);
  });
}

TEST_F(Limits, KernelsOfAContext) {
  const Handle x = Scalar(1);
  ExpectBounded(4096, [&](int i) {
    Apply("LeakyRelu", {x},
          [&](TFE_Op* op) { TFE_OpSetAttrFloat(op, "alpha", static_cast<float>(i)); });
  });
}

TEST_F(Limits, RandomStreamsOfAContext) {
  const Handle shape = Of(Ints({0}, {}));
  ExpectBounded(100, [&](int /*i*/) {
    TFE_ContextClearCaches(context);
    Apply("RandomUniform", {shape}, [](TFE_Op* op) { TFE_OpSetAttrType(op, "dtype", TF_FLOAT); });
  });
}

TEST_F(Limits, DestroyedResourcesOfAContext) {
  const Handle one = Scalar(1);
  ExpectBounded(4096, [&](int i) {
    const std::string name = "resource " + std::to_string(i);
    const auto describe_table = [&](TFE_Op* op) {
      TFE_OpSetAttrString(op, "shared_name", name.data(), name.size());
      TFE_OpSetAttrType(op, "key_dtype", TF_INT32);
      TFE_OpSetAttrType(op, "value_dtype", TF_INT32);
    };
    Apply("DestroyResourceOp", {i % 2 == 0 ? NewVariable(name.c_str(), one)
                                           : Apply("MutableHashTableV2", {}, describe_table)});
  });
}

TEST_F(Limits, RemovedFunctionsOfAContext) {
  const Handle x = Scalar(1);
  ExpectBounded(100, [&](int /*i*/) {
    AddDoubling("twice", "AddV2");
    Apply("twice", {x});
    TFE_ContextRemoveFunction(context, "twice", status);
  });
}

}  // namespace
}  // namespace runnel::client
