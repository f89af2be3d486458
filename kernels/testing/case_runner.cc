// What it means for a statement to pass.

#include "kernels/testing/case_runner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "kernels/testing/case_graph.h"
#include "kernels/testing/eager_run.h"
#include "kernels/testing/gradient_check.h"

namespace runnel::optest {
namespace {

struct Mode {
  std::string_view description;
  InputMode inputs;
  bool is_eager = false;
};

constexpr Mode kModes[] = {
    {"with constants", InputMode::kConstants},
    {"fed", InputMode::kFedWithShapes},
    {"fed with unknown ranks", InputMode::kFedWithUnknownRanks},
    {"eagerly", InputMode::kFedWithUnknownRanks, /*is_eager=*/true},
};

class TempFolder {
 public:
  TempFolder() : path_(testing::TempDir() + "optest-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

bool Fits(const StaticShape& inferred, const std::vector<int64_t>& dims) {
  const auto fits = [](int64_t known, int64_t dim) { return known < 0 || known == dim; };
  return !inferred || std::ranges::equal(*inferred, dims, fits);
}

// Resources, variants and references, whose dtypes are numbered from 100, have no value to look at.
bool HasPlainValue(TF_Output output) {
  const int dtype = TF_OperationOutputType(output);
  return dtype != TF_RESOURCE && dtype != TF_VARIANT && dtype < 100;
}

class StatementRunner {
 public:
  StatementRunner(CaseGraph& graph, const Mode& mode, const Statement& statement)
      : graph_(graph), mode_(mode), statement_(statement) {}

  // Throws std::exception if the statement does not do what it says.
  void Check() {
    const std::string_view wanted = CodeName(statement_.error_code);
    try {
      BuildAndRun();
    } catch (const StatusError& error) {
      const std::string_view message = error.what();
      if (kOnReference && message.starts_with("No gradient defined")) return;
      const bool has_text = kOnReference || message.find(statement_.error_text) != message.npos;
      if (error.code == statement_.error_code && has_text) return;
      throw std::runtime_error(absl::StrCat("expected ", wanted, " ", statement_.error_text,
                                            "\n  got ", CodeName(error.code), " ", message));
    }
    // After `grad`, the error is the gradient's, which not every mode asks for.
    if (statement_.error_code != TF_OK && statement_.check_gradient == ChecksGradient()) {
      throw std::runtime_error(absl::StrCat("expected ", wanted, ", but it succeeded"));
    }
  }

 private:
  bool ChecksGradient() const {
    return statement_.check_gradient && mode_.inputs != InputMode::kConstants && !mode_.is_eager;
  }

  void BuildAndRun() {
    const CaseGraph::Node node = graph_.Add(statement_.expression);
    graph_.Bind(statement_.names, node);
    if (!statement_.results.empty()) {
      CheckResults(node.outputs);
    } else if (statement_.names.empty() || statement_.error_code != TF_OK) {
      RunUnchecked(node);
    }
    if (statement_.static_shape && mode_.inputs == InputMode::kConstants) {
      const StaticShape inferred = graph_.ShapeOf(node.outputs.at(0));
      if (inferred != ToShape(*statement_.static_shape)) {
        throw std::runtime_error("the inferred shape is " + ShapeText(inferred));
      }
    }
    if (ChecksGradient()) {
      CheckGradients(graph_, node.outputs.at(0));
    }
  }

  // An op without state is dropped unless something fetches its outputs.
  void RunUnchecked(const CaseGraph::Node& node) {
    const std::string_view op_type = TF_OperationOpType(node.operation);
    std::vector<TF_Output> fetches = node.outputs;
    std::erase_if(fetches, [](TF_Output output) { return !HasPlainValue(output); });
    if (op_type.ends_with("Switch")) fetches.clear();  // One of its outputs is dead.
    Evaluate(mode_.is_eager ? node.outputs : fetches, node.operation);
  }

  std::vector<Value> Evaluate(const std::vector<TF_Output>& fetches, TF_Operation* target) {
    if (mode_.is_eager) return RunEagerly(graph_, fetches);
    if (!graph_.has_state()) graph_.Run(fetches, target);  // Results must survive a second run.
    std::vector<Value> values = graph_.Run(fetches, target);
    for (size_t i = 0; i < fetches.size(); ++i) {
      const StaticShape inferred = graph_.ShapeOf(fetches[i]);
      if (Fits(inferred, values[i].dims)) continue;
      throw std::runtime_error(absl::StrCat("output ", fetches[i].index, " has the shape ",
                                            ShapeText(values[i].dims), ", but ",
                                            ShapeText(inferred), " was inferred"));
    }
    return values;
  }

  Value Expected(const Term& term) {
    if (!graph_.IsLiteral(term)) {
      // The term may name a feed, which TensorFlow does not let a run fetch.
      const Term copy = {.kind = Term::Kind::kCall, .text = "Identity", .items = {term}};
      return Evaluate(graph_.Add(copy).outputs, nullptr)[0];
    }
    if (term.kind == Term::Kind::kTensor && !term.has_values) return {ToDType(term), term.dims};
    return graph_.LiteralValue(term);
  }

  void CheckResults(const std::vector<TF_Output>& outputs) {
    if (statement_.results.size() > outputs.size()) {
      throw std::runtime_error(absl::StrCat("there are only ", outputs.size(), " outputs"));
    }
    std::vector<TF_Output> fetches;
    std::vector<const Term*> terms;
    for (size_t i = 0; i < statement_.results.size(); ++i) {
      if (statement_.results[i].IsWord("_")) continue;
      fetches.push_back(outputs[i]);
      terms.push_back(&statement_.results[i]);
    }
    if (fetches.empty()) return;
    const std::vector<Value> values = Evaluate(fetches, nullptr);
    for (size_t i = 0; i < fetches.size(); ++i) {
      const std::string difference =
          Difference(values[i], Expected(*terms[i]), statement_.tolerance);
      if (difference.empty()) continue;
      throw std::runtime_error(absl::StrCat("output ", fetches[i].index, ": ", difference));
    }
  }

  CaseGraph& graph_;
  const Mode& mode_;
  const Statement& statement_;
};

}  // namespace

std::optional<Failure> RunCase(const Case& test_case) {
  bool has_state = false;
  for (const Mode& mode : kModes) {
    if (mode.is_eager && has_state) continue;
    const TempFolder folder;
    CaseGraph graph(mode.inputs, folder.path());
    for (const Statement& statement : test_case.statements) {
      try {
        StatementRunner(graph, mode, statement).Check();
      } catch (const std::exception& error) {
        return Failure{statement.line, absl::StrCat("run ", mode.description, ": ", error.what())};
      }
    }
    has_state |= graph.has_state();
  }
  return std::nullopt;
}

}  // namespace runnel::optest
