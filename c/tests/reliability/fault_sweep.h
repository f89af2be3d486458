// Runs a scenario again and again, failing its first allocation or file operation, then its second,
// and so on until it gets through untouched.
#pragma once

#include <functional>

#include "c/tests/client.h"
#include "c/tests/reliability/faults.h"

namespace runnel::client {

// One run of a scenario. Faults strike only within its steps.
class Trial {
 public:
  using Call = std::function<void()>;

  explicit Trial(faults::Kind kind) : kind_(kind) {}

  // `call` leaves its outcome in `outcome`. If the fault makes it fail, that has to be with the
  // fault's code; then `check_failure` runs, and `call` has to succeed at the second try.
  void Step(TF_Status* outcome, const Call& call, const Call& check_failure = nullptr);
  void Step(const Call& call) { Step(status, call); }
  // For a function that has no status, and fails by returning null.
  template <typename T>
  T* Make(T* (*make)()) {
    T* made = nullptr;
    Step([&] {
      made = make();
      TF_SetStatus(status, made != nullptr ? TF_OK : TF_RESOURCE_EXHAUSTED, "");
    });
    return made;
  }

  // These are steps.
  void Import(TF_Graph* graph, TF_Graph* original);
  Session NewSession(TF_Graph* graph, std::string_view config_text = "");
  std::vector<Tensor> Run(Session& session, const Session::Feeds& feeds, const Outputs& fetches,
                          const Operations& targets = {});

  Status status;

 private:
  faults::Kind kind_;
};

// Stops at the first trial that fails an expectation, or leaks memory or files. Allocations fail
// once in one sweep, and for the rest of the step in another.
void SweepFaults(faults::Kind kind, const std::function<void(Trial&)>& scenario);

}  // namespace runnel::client
