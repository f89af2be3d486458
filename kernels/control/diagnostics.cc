// Ops that check values or show them.
#include <atomic>
#include <cstdio>

#include "core/base/file_confinement.h"
#include "core/base/log.h"
#include "core/op/op.h"
#include "core/op/resource.h"
#include "core/op/truth.h"

namespace runnel {
namespace {

// The inputs after the first, each in brackets.
std::string SummarizeData(const KernelContext& context, std::string_view separator) {
  std::vector<std::string> parts;
  for (int i = 1; i < context.num_inputs(); ++i) {
    const Tensor& data = context.input(i);
    const std::string text = SummarizeElements(data, context.attrs()["summarize"].AsInt());
    parts.push_back(data.rank() == 0 ? StrCat("[", text, "]") : text);
  }
  return StrJoin(parts, separator);
}

Status Write(std::string_view text, FILE* stream) {
  const bool written =
      fwrite(text.data(), 1, text.size(), stream) == text.size() && fflush(stream) == 0;
  return written ? OkStatus() : Unknown("the text could not be written");
}

Status Assert(KernelContext& context) {
  const Tensor& condition = context.input(0);
  RN_REQUIRE(condition.rank() == 0, "the condition must be a scalar, but is ", condition);
  RN_REQUIRE(condition.scalar<bool>(), "assertion failed: ", SummarizeData(context, " "));
  return OkStatus();
}

class Print final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    count_ = setup.resources.GetOrCreate<Count>(setup.node_path,
                                                [] { return std::make_shared<Count>(); });
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    context.set_output(0, context.input(0));
    const int64_t limit = context.attrs()["first_n"].AsInt();
    if (limit >= 0 && count_->runs++ >= limit) return OkStatus();
    return Write(StrCat(context.attrs()["message"].AsString(), SummarizeData(context, ""), "\n"),
                 stderr);
  }

 private:
  struct Count final : Object {
    static constexpr std::string_view kKind = "print count";
    std::string_view kind() const override { return kKind; }
    std::atomic<int64_t> runs = 0;
  };

  std::shared_ptr<Count> count_;
};

Status PrintV2(KernelContext& context) {
  RN_REQUIRE(context.input(0).rank() == 0, "the text must be a scalar, but is ", context.input(0));
  const std::string text =
      StrCat(context.input(0).scalar<TString>().view(), context.attrs()["end"].AsString());
  const std::string& stream = context.attrs()["output_stream"].AsString();
  if (stream.starts_with("file://")) {
    RN_RETURN_IF_ERROR(CheckFileAccess(stream));
    return Unimplemented("printing to a file is not implemented");
  }
  RN_REQUIRE(stream == "stdout" || stream == "stderr" || stream == "log(info)" ||
                 stream == "log(warning)" || stream == "log(error)",
             "'", stream, "' is not an output stream");
  if (TellListeners(text.c_str())) return OkStatus();
  return Write(text, stream == "stdout" ? stdout : stderr);
}

Status ToBool(KernelContext& context) {
  context.set_output(0, Tensor::Scalar(IsTrue(context.input(0))));
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "Assert",
     .inputs = "condition: bool; data: T",
     .attrs = "T: list(type) >= 1; summarize: int = 3",
     .traits = kStateful,
     .effect = Effect::kOtherState,
     .kernel = KernelFrom<Assert>,
     .gradient = NoGradient},
    {.name = "Print",
     .inputs = "input: T; data: U",
     .outputs = "output: T",
     .attrs =
         "T: type; U: list(type) >= 0; message: string = ''; first_n: int = -1; summarize: int = 3",
     .traits = kStateful,
     .effect = Effect::kOtherState,
     .shape = UnchangedShape,
     .kernel = KernelOf<Print>,
     .gradient = PassGradient},
    {.name = "PrintV2",
     .inputs = "input: string",
     .attrs = "output_stream: string = 'stderr'; end: string = '\\n'",
     .traits = kStateful,
     .effect = Effect::kOtherState,
     .kernel = KernelFrom<PrintV2>,
     .gradient = NoGradient},
    {.name = "ToBool",
     .inputs = "input: T",
     .outputs = "output: bool",
     .attrs = "T: type",
     .shape = ScalarShape,
     .kernel = KernelFrom<ToBool>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
