// The gradients that a model registers, as with tf.custom_gradient: in graphs, in functions and on
// the tape.
#include <cstring>
#include <filesystem>
#include <fstream>

#include "c/eager/tests/tape_fixture.h"
#include "c/tests/functions.h"
#include "core/formats/text_format.h"
#include "core/formats/wire.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using G = GraphWithFunctions;

std::string Field(uint32_t number, std::string_view bytes) {
  std::string field;
  wire::AppendDelimitedField(field, number, bytes);
  return field;
}

std::string IntField(uint32_t number, uint64_t value) {
  std::string field;
  wire::AppendTag(field, number, wire::Type::kVarint);
  wire::AppendVarint(field, value);
  return field;
}

// StructuredValues that describe a gradient.
std::string None() { return Field(1, ""); }
std::string Dense() { return Field(33, ""); }
std::string List(const std::vector<std::string>& items) {
  std::string list;
  for (const std::string& item : items) list += Field(1, item);
  return Field(51, list);
}
std::string Rows() {
  return Field(34, IntField(1, 2) + Field(2, List({None(), None(), None(), None()})));
}

TF_Output WithGradient(TF_OperationDescription* node, const char* gradient) {
  TF_SetAttrString(node, "_gradient_op_type", gradient, std::strlen(gradient));
  return G::Finish(node);
}

// The node that tf.custom_gradient adds, with the function's results and then its arguments.
TF_Output Custom(G& g, const Outputs& inputs) {
  TF_OperationDescription* node = g.Describe("IdentityN");
  TF_AddInputList(node, inputs.data(), static_cast<int>(inputs.size()));
  return WithGradient(node, "Custom-1");
}

// Writes a SavedModel whose variable "v" is 5, loads it, and differentiates "y" by "x".
class CustomGradient : public TapeTest {
 protected:
  // Object 1 is the variable. Its name says nothing; its path leads to its key in the checkpoint.
  static constexpr int kVariable = 1;
  static constexpr const char* kKey = "a..b/.ATTRIBUTES/VARIABLE_VALUE";
  static constexpr const char* kTagsAndSaver =
      "meta_info_def { tags: 'serve' } "
      "saver_def { filename_tensor_name: 'file:0' restore_op_name: 'load' }";

  // "layer" is the identity, and has a node "square" for gradients to capture.
  CustomGradient() {
    model_.Define("layer", {TF_FLOAT}, [](G& g, const Outputs& in) {
      g.Op("Square", in, "square");
      return Outputs{Custom(g, {g.Op("Identity", in), in[0]})};
    });
  }

  int CapturedTensor(const char* function, const char* tensor) {
    objects_ += Field(1, Field(12, Field(1, tensor) + Field(2, function)));
    return ++last_object_;
  }
  void Describe(const char* function, const std::vector<int>& bound, const std::string& outputs) {
    std::string concrete = Field(4, outputs);
    for (const int id : bound) concrete += IntField(2, id);
    objects_ += Field(2, Field(1, function) + Field(2, concrete));
  }
  // The gradient is minus the seed, times one captured float or variable.
  void RegisterScaledReversal(int captured) {
    const bool is_variable = captured == kVariable;
    model_.Define("slope", {TF_FLOAT, TF_FLOAT, is_variable ? TF_RESOURCE : TF_FLOAT},
                  [&](G& g, const Outputs& in) {
                    const TF_Output factor = is_variable ? g.ReadFloat(in[2]) : in[2];
                    return Outputs{g.Op("Neg", {g.Op("Mul", {in[0], factor})})};
                  });
    Describe("slope", {captured}, List({None(), Dense()}));
  }
  TF_Output Layer(G& g, TF_Output x) { return g.Call("layer", {x}, {TF_FLOAT})[0]; }

  std::string GraphDefWith(TF_Output y) {
    model_.Op("Identity", {y}, "y");
    const Buffer graph_def;
    TF_GraphToGraphDef(model_, graph_def, status);
    return graph_def.bytes() + Field(2, Field(3, Field(1, "slope") + Field(2, "Custom-1")));
  }

  std::string NewModelFolder(const std::string& name) {
    std::string folder = ::testing::TempDir() + "/" + name;
    std::filesystem::create_directories(folder + "/variables");
    AddCheckpoint(folder + "/variables/variables");
    return folder;
  }

  void Load(TF_Output y) {
    const std::string folder = NewModelFolder("custom_gradient");
    const std::string meta_graph =
        Proto("MetaGraphDef", kTagsAndSaver) + Field(2, GraphDefWith(y)) + Field(7, objects_);
    std::ofstream(folder + "/saved_model.pb") << Field(2, meta_graph);
    LoadFrom(folder);
  }

  void LoadFrom(const std::string& folder) {
    const char* tag = "serve";
    session_ = Session(TF_LoadSessionFromSavedModel(SessionOptions(), nullptr, folder.c_str(), &tag,
                                                    1, graph_, nullptr, status));
    ASSERT_OK(status);
  }

  void Import(const std::string& graph_def) {
    TF_GraphImportGraphDef(graph_, Buffer(graph_def), ImportOptions(), status);
    ASSERT_OK(status);
  }

  // Leaves its outcome in `status`.
  TF_Output Derivative(TF_Output y) {
    TF_Output x = graph_.Find("x");
    TF_Output slope{};
    TF_AddGradients(graph_, &y, 1, &x, 1, nullptr, status, &slope);
    return slope;
  }
  std::vector<float> At(const Tensor& x, TF_Output y) {
    EXPECT_OK(status);
    return RunFloats(session_, {{graph_.Find("x"), x}}, {y});
  }
  std::vector<float> SlopeAt(float x) { return At(Floats({}, {x}), Derivative(graph_.Find("y"))); }
  void ExpectRefusal(TF_Code code, const char* cause) {
    Derivative(graph_.Find("y"));
    EXPECT_CODE(status, code);
    EXPECT_THAT(TF_Message(status), HasSubstr(cause));
  }

  void CopyFunctionsToContext() {
    std::vector<TF_Function*> functions(TF_GraphNumFunctions(graph_));
    TF_GraphGetFunctions(graph_, functions.data(), static_cast<int>(functions.size()), status);
    for (TF_Function* function : functions)
      TFE_ContextAddFunction(context, Function(function), status);
  }

  G model_;
  const TF_Output x_ = model_.Placeholder(TF_FLOAT, "x");
  const TF_Output variable_ = model_.FloatVariable("v");
  Graph graph_;
  Session session_{graph_};

 private:
  void AddCheckpoint(const std::string& prefix) {
    const auto describe = [](GraphView& g, const char* op, TF_Output file) {
      return g.Describe(op, {file, g.Const(Strings({1}, {kKey})), g.Const(Strings({1}, {""}))});
    };
    model_.Define("restore", {TF_STRING, TF_RESOURCE}, [&](G& g, const Outputs& in) {
      TF_OperationDescription* read = describe(g, "RestoreV2", in[0]);
      const TF_DataType type = TF_FLOAT;
      TF_SetAttrTypeList(read, "dtypes", &type, 1);
      g.Assign(in[1], g.Op("Identity", {G::Finish(read)}));
      return Outputs{};
    });
    TF_OperationDescription* load = model_.Describe("StatefulPartitionedCall", {}, "load");
    const Outputs arguments = {model_.Placeholder(TF_STRING, "file"), variable_};
    TF_AddInputList(load, arguments.data(), 2);
    TF_SetAttrTypeList(load, "Tout", nullptr, 0);
    TF_SetAttrFuncName(load, "f", "restore", std::strlen("restore"));
    G::Finish(load);

    G saver;
    const TF_Output value = saver.Float(5);
    TF_OperationDescription* save = describe(saver, "SaveV2", saver.Const(Strings({}, {prefix})));
    TF_AddInputList(save, &value, 1);
    Session session(saver);
    session.Run({}, {}, {G::Finish(save).oper});
    EXPECT_OK(session.status);
  }

  std::string objects_ =
      Field(1, Field(1, IntField(1, kVariable) + Field(2, "a.b"))) + Field(1, Field(7, ""));
  int last_object_ = kVariable;
};

TEST_F(CustomGradient, CapturesATensorOfItsFunctionAgainAndAgain) {
  RegisterScaledReversal(CapturedTensor("layer", "square:0"));
  Load(Layer(model_, x_));
  EXPECT_THAT(SlopeAt(3), ElementsAre(-9));
  EXPECT_THAT(SlopeAt(2), ElementsAre(-4));
  EXPECT_THAT(At(Floats({}, {3}), Derivative(Derivative(graph_.Find("y")))), ElementsAre(-6));

  CopyFunctionsToContext();
  const Handle x = Scalar(3);
  const Recording tape = Watch({x});
  EXPECT_THAT(Values(Gradient(tape, Apply("layer", {x}), x)), ElementsAre(-9));
}

TEST_F(CustomGradient, CapturesAVariableThatNoCallPassesThroughBranchesAndLoops) {
  RegisterScaledReversal(kVariable);
  const G::Types carried = {TF_INT32, TF_FLOAT};
  model_.Define("more", carried, [](G& g, const Outputs& in) {
    return Outputs{g.Op("Greater", {in[0], g.Const(Int(0))})};
  });
  model_.Define("negate", {TF_FLOAT},
                [](G& g, const Outputs& in) { return Outputs{g.Op("Neg", in)}; });
  model_.Define("step", carried, [](G& g, const Outputs& in) {
    const TF_Output rest = g.Op("Sub", {in[0], g.Const(Int(1))});
    return Outputs{rest, g.If(rest, "layer", "negate", {in[1]}, {TF_FLOAT})[0]};
  });
  Load(model_.While("more", "step", {model_.Const(Int(3)), x_})[1]);
  EXPECT_THAT(SlopeAt(1), ElementsAre(-25));

  // An eager context has no graph in which to find the variable.
  CopyFunctionsToContext();
  const Handle x = Scalar(3);
  const Recording tape = Watch({x});
  Gradient(tape, Apply("layer", {x}), x);
  EXPECT_CODE(status, TF_NOT_FOUND);
}

TEST_F(CustomGradient, CapturesAVariableThatACallerIsBoundTo) {
  RegisterScaledReversal(kVariable);
  model_.Define("outer", {TF_FLOAT, TF_RESOURCE},
                [&](G& g, const Outputs& in) { return Outputs{Layer(g, in[0])}; });
  Describe("outer", {kVariable}, Dense());
  Load(x_);
  CopyFunctionsToContext();
  const Handle x = Scalar(3);
  const Recording tape = Watch({x});
  const Handle y = Apply("outer", {x, NewVariable("other", Scalar(7))});
  EXPECT_THAT(Values(Gradient(tape, y, x)), ElementsAre(-7));
}

TEST_F(CustomGradient, CapturesATensorOfACallerAndSurvivesAnExport) {
  RegisterScaledReversal(CapturedTensor("outer", "double:0"));
  model_.Define("outer", {TF_FLOAT}, [&](G& g, const Outputs& in) {
    g.Op("AddV2", {in[0], in[0]}, "double");
    return Outputs{Layer(g, in[0])};
  });
  Load(model_.Call("outer", {x_}, {TF_FLOAT})[0]);
  const Buffer exported;
  TF_GraphToGraphDef(graph_, exported, status);
  graph_ = Graph();
  session_ = Session(graph_);
  Import(exported.bytes());
  EXPECT_THAT(SlopeAt(3), ElementsAre(-6));
}

TEST_F(CustomGradient, MaySkipAnArgumentAndGiveRows) {
  model_.Define("slope", {TF_FLOAT, TF_FLOAT, TF_FLOAT},
                [](G& g, const Outputs& in) { return Outputs{in[0], g.Const(Ints({2}, {1, 1}))}; });
  Describe("slope", {}, List({None(), Rows(), None()}));
  Load(Custom(model_, {x_, x_, model_.Op("Neg", {x_})}));
  EXPECT_THAT(At(Floats({2}, {3, 4}), Derivative(graph_.Find("y"))), ElementsAre(0, 2));
}

TEST_F(CustomGradient, NeedsNoObjectGraphIfItsUseIsEvident) {
  model_.Define("slope", {TF_FLOAT, TF_FLOAT},
                [](G& g, const Outputs& in) { return Outputs{g.Op("Neg", {in[0]})}; });
  Import(GraphDefWith(Layer(model_, x_)));
  EXPECT_THAT(SlopeAt(3), ElementsAre(-1));
}

TEST_F(CustomGradient, SurvivesTheTextForm) {
  RegisterScaledReversal(kVariable);
  const std::string folder = NewModelFolder("custom_gradient_text");
  const std::string graph_def = BinaryToText("GraphDef", GraphDefWith(Layer(model_, x_))).value();
  const size_t library = graph_def.rfind("library {") + std::strlen("library {");
  std::ofstream(folder + "/saved_model.pbtxt")
      << "meta_graphs {" << kTagsAndSaver << " graph_def {" << graph_def.substr(0, library)
      << " registered_gradients { gradient_func: 'slope' registered_op_type: 'Custom-1' }"
      << graph_def.substr(library) << R"(}
      object_graph_def {
        nodes { children { node_id: 1 local_name: 'a.b' } user_object { identifier: 'root' } }
        nodes { variable { dtype: DT_FLOAT shape {} } }
        concrete_functions { key: 'slope' value {
          bound_inputs: 1
          output_signature { list_value {
            values { none_value {} } values { tensor_spec_value { dtype: DT_FLOAT } } } } } } } })";
  LoadFrom(folder);
  EXPECT_THAT(SlopeAt(3), ElementsAre(-5));
}

TEST_F(CustomGradient, IsRefusedIfOnlyTheObjectGraphHasItsCaptures) {
  RegisterScaledReversal(kVariable);
  Import(GraphDefWith(Layer(model_, x_)));
  ExpectRefusal(TF_NOT_FOUND, "object graph");
}

TEST_F(CustomGradient, IsRefusedIfItWasNotSaved) {
  Load(Layer(model_, x_));
  ExpectRefusal(TF_NOT_FOUND, "'Custom-1', which was not saved");
}

TEST_F(CustomGradient, IsRefusedIfItDoesNotFit) {
  RegisterScaledReversal(kVariable);
  Load(Custom(model_, {x_, x_, x_}));
  ExpectRefusal(TF_INVALID_ARGUMENT, "does not fit");
}

TEST_F(CustomGradient, IsRefusedIfItCapturesAnObjectThatDoesNotExist) {
  RegisterScaledReversal(99);
  Load(Layer(model_, x_));
  ExpectRefusal(TF_NOT_FOUND, "Custom-1");
}

TEST_F(CustomGradient, MayBeThatOfAnotherOp) {
  Import(GraphDefWith(WithGradient(model_.Describe("Round", {x_}), "Identity")));
  EXPECT_THAT(SlopeAt(0.3F), ElementsAre(1));

  const Handle x = Scalar(0.3F);
  const Recording tape = Watch({x});
  const auto rounded = [&](const char* gradient) {
    return Apply("Round", {x}, [&](TFE_Op* op) {
      TFE_OpSetAttrString(op, "_gradient_op_type", gradient, std::strlen(gradient));
    });
  };
  EXPECT_THAT(Values(Gradient(tape, rounded("Neg"), x)), ElementsAre(-1));
  Gradient(tape, rounded("Mul"), x);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  Gradient(tape, rounded("GuidedRound"), x);
  EXPECT_CODE(status, TF_NOT_FOUND);
}

}  // namespace
}  // namespace runnel::client
