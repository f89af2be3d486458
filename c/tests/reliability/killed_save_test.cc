// Kills a process before each file operation of a save in turn.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "c/tests/reliability/faults.h"
#include "c/tests/reliability/models.h"

namespace runnel::client {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::IsSupersetOf;
using ::testing::Lt;
using ::testing::UnorderedElementsAre;

class KilledSave : public ::testing::Test {
 protected:
  void Save(const Operations& targets, int value) {
    for (TF_Operation* target : targets) {
      session_.Run({{value_, Int(value)}}, {}, {target});
      EXPECT_OK(session_.status);
    }
  }

  // Whether the child was killed before it had saved a 2.
  bool SaveInChild(const Operations& targets, int64_t operations_allowed) {
    const pid_t child = fork();
    if (child == 0) {
      faults::Plan(faults::Kind::kKill, operations_allowed, /*lasts=*/false);
      faults::Resume();
      Save(targets, 2);
      _exit(0);
    }
    int outcome = 0;
    EXPECT_EQ(waitpid(child, &outcome, 0), child);
    EXPECT_TRUE(outcome == 0 || (WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL));
    return outcome != 0;
  }

  // Each trial starts from what the one before left, so saves also recover from every state.
  void SweepKills(const Operations& first_targets, const Operations& targets) {
    int64_t allowed = 0;
    for (bool was_killed = true; was_killed && !HasFailure(); ++allowed) {
      Save(first_targets, 1);
      was_killed = SaveInChild(targets, allowed);
      EXPECT_THAT(session_.RunInts({}, {restored_}), ElementsAre(AnyOf(was_killed ? 1 : 2, 2)))
          << "killed after " << allowed << " operations";
    }
    EXPECT_GT(allowed, 10);
  }

  TF_Operation* Merge(const std::vector<std::string>& parts) {
    const TF_Output names = graph_.Const(Strings({std::ssize(parts)}, parts));
    return graph_.Op("MergeV2Checkpoints", {names, prefix_}).oper;
  }

  TF_Operation* SavePart(const std::string& prefix, const std::string& name) {
    const Outputs inputs = {graph_.Const(Text(prefix)), graph_.Const(Strings({1}, {name})),
                            graph_.Const(Strings({1}, {""}))};
    return AddOp(graph_, "SaveV2", inputs, {}, nullptr, {value_}).oper;
  }

  std::string folder_ = NewFolder();
  std::string part_ = folder_ + "/parts/";
  Graph graph_;
  TF_Output prefix_ = graph_.Const(Text(folder_ + "/model"));
  TF_Output value_ = graph_.Placeholder();
  TF_Output restored_ = AddRestore(graph_, prefix_);
  Operations save_ = {AddSave(graph_, prefix_, value_).oper};
  Session session_{graph_, "intra_op_parallelism_threads: 1"};
};

TEST_F(KilledSave, LeavesTheOldCheckpointOrTheNew) {
  SweepKills(save_, save_);
  EXPECT_THAT(NamesIn(folder_), IsSupersetOf({"model.data-00000-of-00001", "model.index"}));
}

TEST_F(KilledSave, SoDoesAMergeOfAsManyShardsOrMoreOrFewer) {
  const Operations merge = {SavePart(part_ + "0", "other"), SavePart(part_ + "1", "w"),
                            Merge({part_ + "0", part_ + "1"})};
  SweepKills(merge, merge);
  SweepKills(save_, merge);
  SweepKills(merge, save_);
}

TEST_F(KilledSave, SoDoesAMergeIntoOneOfItsParts) {
  const Operations add = {save_[0], SavePart(part_ + "0", "other"),
                          Merge({part_ + "0", folder_ + "/model"})};
  SweepKills(save_, add);
}

TEST_F(KilledSave, AMergeToANewPrefixLeavesItsPartsOrTheResult) {
  const Operations parts = {SavePart(part_ + "0", "w"), SavePart(part_ + "1", "other")};
  TF_Operation* merge = Merge({part_ + "0", part_ + "1"});
  bool was_killed = true;
  for (int64_t allowed = 0; was_killed && !HasFailure(); ++allowed) {
    std::filesystem::remove_all(folder_);
    Save(parts, 2);
    was_killed = SaveInChild({merge}, allowed);
    if (!std::filesystem::exists(folder_ + "/model.index")) Save({merge}, 2);
    EXPECT_THAT(session_.RunInts({}, {restored_}), ElementsAre(2)) << allowed;
  }
  EXPECT_THAT(NamesIn(folder_), UnorderedElementsAre("model.index", "model.data-00000-of-00002",
                                                     "model.data-00001-of-00002"));
}

TEST_F(KilledSave, ProcessesThatShareAPrefixTakeTurns) {
  constexpr int kProcesses = 4;
  for (int round = 0; round < 20 && !HasFailure(); ++round) {
    std::vector<pid_t> children;
    for (int value = 0; value < kProcesses; ++value) {
      if (children.emplace_back(fork()) != 0) continue;
      for (int i = 0; i < 20; ++i) Save(save_, value);
      _exit(HasFailure() ? 1 : 0);
    }
    for (const pid_t child : children) {
      int outcome = -1;
      waitpid(child, &outcome, 0);
      EXPECT_EQ(outcome, 0);
    }
    EXPECT_THAT(session_.RunInts({}, {restored_}), ElementsAre(Lt(kProcesses)));
    EXPECT_THAT(NamesIn(folder_), UnorderedElementsAre("model.index", "model.data-00000-of-00001"));
  }
}

}  // namespace
}  // namespace runnel::client
