// Fails each file operation, and each allocation, of saving and restoring in turn.
#include "c/tests/reliability/fault_sweep.h"
#include "c/tests/reliability/models.h"
#include "tensorflow/c/runnel.h"

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class CheckpointFaults : public ::testing::TestWithParam<faults::Kind> {
 protected:
  // Only a failure to flush the folder comes too late to keep the old checkpoint.
  int ValueLeft() const {
    const std::string_view message = TF_Message(session_.status);
    const bool is_replaced = message.find(folder_ + "/model") != message.npos &&
                             message.find("has been replaced") != message.npos;
    return is_replaced ? 2 : 1;
  }

  // Replaces a checkpoint of 1 with one of 2, by running `targets` one after the other.
  void SweepReplacing(const Operations& targets) {
    const auto save = [&](int value) {
      for (TF_Operation* target : targets) {
        session_.Run({{value_, Int(value)}}, {}, {target});
        EXPECT_OK(session_.status);
      }
    };
    save(1);
    session_.RunInts({}, {restored_});  // Now all is compiled, and the trials are about files.
    SweepFaults(GetParam(), [&](Trial& trial) {
      for (TF_Operation* target : targets) {
        const Session::Feeds feeds = {{value_, Int(2)}};
        trial.Step(
            session_.status, [&] { session_.Run(feeds, {}, {target}); },
            [&] { EXPECT_THAT(session_.RunInts({}, {restored_}), ElementsAre(ValueLeft())); });
      }
      EXPECT_THAT(IntsOf(trial.Run(session_, {}, {restored_})[0]), ElementsAre(2));
      save(1);
    });
  }

  std::string folder_ = NewFolder();
  Graph graph_;
  TF_Output prefix_ = graph_.Const(Text(folder_ + "/model"));
  TF_Output value_ = graph_.Placeholder();
  TF_Output restored_ = AddRestore(graph_, prefix_);
  Session session_{graph_};
};

TEST_P(CheckpointFaults, FailedSaveLosesNothing) {
  SweepReplacing({AddSave(graph_, prefix_, value_).oper});
}

TEST_P(CheckpointFaults, FailedMergeLosesNothing) {
  const std::string part = folder_ + "/parts/0";
  SweepReplacing(
      {AddSave(graph_, graph_.Const(Text(part)), value_).oper,
       graph_.Op("MergeV2Checkpoints", {graph_.Const(Strings({1}, {part})), prefix_}).oper});
}

TEST_P(CheckpointFaults, FailedSaveInTheOldFormatLosesNothing) {
  SweepReplacing(
      {AddOp(graph_, "Save", {prefix_, graph_.Const(Strings({1}, {"w"}))}, {}, nullptr, {value_})
           .oper});
}

INSTANTIATE_TEST_SUITE_P(, CheckpointFaults,
                         ::testing::Values(faults::Kind::kAllocation,
                                           faults::Kind::kFileOperation));

TEST(FileFaults, SavedModelLoadsWholeOrNotAtAll) {
  const std::string folder = NewFolder();
  WriteModel(folder);
  SweepFaults(faults::Kind::kFileOperation, [&](Trial& trial) {
    Graph graph;
    TF_Session* loaded = nullptr;
    trial.Step(
        trial.status, [&] { loaded = LoadModel(folder, SessionOptions(), graph, trial.status); },
        [&] { EXPECT_THAT(graph.Names(), IsEmpty()); });
    Session session(loaded);
    EXPECT_THAT(session.RunInts({{graph.Find("x"), Text("two")}}, {graph.Find("y")}),
                ElementsAre(6));
  });
}

TEST(FileFaults, PatternsFindAllOrFail) {
  const std::string folder = NewFolder();
  Graph graph;
  const TF_Output pattern = graph.Const(Text(folder + "/ol?"));
  const TF_Output save =
      AddOp(graph, "Save", {graph.Const(Text(folder + "/old")), graph.Const(Strings({1}, {"w"}))},
            {}, nullptr, {graph.Const(Int(3))});
  const TF_Output restored =
      AddOp(graph, "Restore", {pattern, graph.Const(Text("w"))}, {{"dt", "type: DT_INT32"}});
  const TF_Output matches = graph.Op("MatchingFiles", {pattern});
  Session session(graph);
  session.Run({}, {}, {save.oper});
  SweepFaults(faults::Kind::kFileOperation, [&](Trial& trial) {
    EXPECT_THAT(IntsOf(trial.Run(session, {}, {restored})[0]), ElementsAre(3));
    EXPECT_THAT(StringsOf(trial.Run(session, {}, {matches})[0]), ElementsAre(folder + "/old"));
  });
}

TEST(FileFaults, AConfinedSessionLoadsAndRestoresByPattern) {
  const std::string folder = NewFolder();
  WriteModel(folder);
  SweepFaults(faults::Kind::kFileOperation, [&](Trial& trial) {
    const SessionOptions options;
    RN_ConfineFileAccess(options, nullptr, trial.status);
    Graph graph;
    TF_Session* loaded = nullptr;
    trial.Step([&] { loaded = LoadModel(folder, options, graph, trial.status); });
    Session session(loaded);
    const TF_Output name = graph.Const(Strings({1}, {"w"}), "saved_name");
    const TF_Output save = AddOp(graph, "Save", {graph.Const(Text(folder + "/old"), "file"), name},
                                 {}, "save_old", {graph.Const(Int(3), "three")});
    const TF_Output restored = AddOp(
        graph, "Restore",
        {graph.Const(Text(folder + "/ol?"), "pattern"), graph.Const(Text("w"), "wanted_name")},
        {{"dt", "type: DT_INT32"}}, "restore_old");
    trial.Run(session, {}, {}, {save.oper});
    EXPECT_THAT(IntsOf(trial.Run(session, {}, {restored})[0]), ElementsAre(3));
  });
}

}  // namespace
}  // namespace runnel::client
