#include "c/tests/reliability/fault_sweep.h"

namespace runnel::client {
namespace {

// Ends a trial whose later steps would have nothing to work on.
struct StepFailed {};

// Returns whether the library holds more afterwards.
bool RunTrial(faults::Kind kind, int64_t successes, bool lasts,
              const std::function<void(Trial&)>& scenario) {
  const int64_t blocks = faults::LiveBlocks();
  const int64_t files = faults::OpenFiles();
  faults::Plan(kind, successes, lasts);
  try {
    Trial trial(kind);
    scenario(trial);
  } catch (const StepFailed&) {
    return false;
  }
  return faults::LiveBlocks() > blocks || faults::OpenFiles() > files;
}

void Sweep(faults::Kind kind, bool lasts, const std::function<void(Trial&)>& scenario) {
  int64_t successes = 0;
  do {
    SCOPED_TRACE("the fault came after " + std::to_string(successes) + " calls" +
                 (lasts ? ", and lasted" : ""));
    // What is set up on first use stays, but only a leak grows again.
    const bool leaks =
        RunTrial(kind, successes, lasts, scenario) && RunTrial(kind, successes, lasts, scenario);
    EXPECT_FALSE(leaks);
    ++successes;
  } while (faults::HasStruck() && !::testing::Test::HasFailure());
  EXPECT_GT(successes, 1) << "nothing was made to fail";
  ::testing::Test::RecordProperty("trials", std::to_string(successes));
}

}  // namespace

void Trial::Step(TF_Status* outcome, const Call& call, const Call& check_failure) {
  const bool struck_earlier = faults::HasStruck();
  if (!struck_earlier) faults::Resume();
  call();
  faults::Pause();
  if (TF_GetCode(outcome) != TF_OK && faults::HasStruck() && !struck_earlier) {
    if (kind_ == faults::Kind::kAllocation) {
      EXPECT_CODE(outcome, TF_RESOURCE_EXHAUSTED);
    }
    if (check_failure) check_failure();
    call();
  }
  EXPECT_OK(outcome);
  if (TF_GetCode(outcome) != TF_OK) throw StepFailed();
}

void Trial::Import(TF_Graph* graph, TF_Graph* original) {
  const Buffer graph_def;
  TF_GraphToGraphDef(original, graph_def, status);
  const ImportOptions options;
  Step([&] { TF_GraphImportGraphDef(graph, graph_def, options, status); });
}

Session Trial::NewSession(TF_Graph* graph, std::string_view config_text) {
  const SessionOptions options;
  const std::string config = Proto("ConfigProto", config_text);
  Step([&] { TF_SetConfig(options, config.data(), config.size(), status); });
  TF_Session* session = nullptr;
  Step([&] { session = TF_NewSession(graph, options, status); });
  return Session(session);
}

std::vector<Tensor> Trial::Run(Session& session, const Session::Feeds& feeds,
                               const Outputs& fetches, const Operations& targets) {
  std::vector<Tensor> results;
  Step(
      session.status, [&] { results = session.Run(feeds, fetches, targets); },
      [&] { EXPECT_THAT(results, ::testing::Each(nullptr)); });
  return results;
}

void SweepFaults(faults::Kind kind, const std::function<void(Trial&)>& scenario) {
  Sweep(kind, /*lasts=*/false, scenario);
  if (kind == faults::Kind::kAllocation && !::testing::Test::HasFailure())
    Sweep(kind, /*lasts=*/true, scenario);
}

}  // namespace runnel::client
