// The summary ops that TensorFlow 1 training graphs fetch beside their losses.
#include <string>
#include <vector>

#include "core/formats/summary.h"
#include "core/op/op.h"

namespace runnel {
namespace {

Status ScalarSummaryOp(KernelContext& context) {
  const Tensor& tags = context.input(0);
  const Tensor values = Converted(context.input(1), DType::kFloat);
  RN_REQUIRE(tags.shape() == values.shape(), "the tags have the shape ", tags.shape(),
             " and the values ", values.shape());
  context.set_output(0, Tensor::String(ScalarSummary(tags.flat<TString>(), values.flat<float>())));
  return OkStatus();
}

Status HistogramSummaryOp(KernelContext& context) {
  const Tensor& tag = context.input(0);
  RN_REQUIRE(tag.rank() == 0, "the tag must be a scalar, not ", tag);
  const Tensor values = Converted(context.input(1), DType::kDouble);
  RN_ASSIGN_OR_RETURN(const std::string summary,
                      HistogramSummary(tag.scalar<TString>(), values.flat<double>()));
  context.set_output(0, Tensor::String(summary));
  return OkStatus();
}

Status MergeSummaryOp(KernelContext& context) {
  std::vector<std::string_view> summaries;
  for (int i = 0; i < context.num_inputs(); ++i) {
    const std::span<const TString> input = context.input(i).flat<TString>();
    summaries.insert(summaries.end(), input.begin(), input.end());
  }
  RN_ASSIGN_OR_RETURN(const std::string merged, MergeSummaries(summaries));
  context.set_output(0, Tensor::String(merged));
  return OkStatus();
}

constexpr OpEntry SummaryOp(std::string_view name, std::string_view inputs, std::string_view attrs,
                            KernelFactory kernel) {
  return {.name = name,
          .inputs = inputs,
          .outputs = "summary: string",
          .attrs = attrs,
          .shape = ScalarShape,
          .kernel = kernel,
          .gradient = NoGradient};
}

constexpr OpEntry kOps[] = {
    SummaryOp("ScalarSummary", "tags: string; values: T", "T: realnumbertype",
              KernelFrom<ScalarSummaryOp>),
    SummaryOp("HistogramSummary", "tag: string; values: T", "T: realnumbertype = DT_FLOAT",
              KernelFrom<HistogramSummaryOp>),
    SummaryOp("MergeSummary", "inputs: N * string", "N: int >= 1", KernelFrom<MergeSummaryOp>),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
