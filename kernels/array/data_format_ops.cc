// Ops that translate axes and per-axis values between data formats such as NHWC and NCHW.
#include "core/op/op.h"
#include "kernels/common/movement/gather.h"

namespace runnel {
namespace {

// Each format has one letter for each axis.
struct Formats {
  std::string source;
  std::string target;
};

StatusOr<Formats> ReadFormats(const AttrMap& attrs) {
  Formats formats = {attrs["src_format"].AsString(), attrs["dst_format"].AsString()};
  const auto& [source, target] = formats;
  const auto occurs_once = [&](char letter) { return std::ranges::count(target, letter) == 1; };
  RN_REQUIRE((source.size() == 4 || source.size() == 5) &&
                 std::ranges::is_permutation(source, target) &&
                 std::ranges::all_of(source, occurs_once),
             "src_format and dst_format must be orders of the same 4 or 5 letters, but are '",
             source, "' and '", target, "'");
  return formats;
}

Status DataFormatDimMap(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Formats formats, ReadFormats(context.attrs()));
  const Tensor& x = context.input(0);
  const int64_t rank = std::ssize(formats.source);
  std::vector<int64_t> axes = IntsAsVector(x);
  for (int64_t& axis : axes) {
    axis = static_cast<int64_t>(formats.target.find(formats.source[(axis % rank + rank) % rank]));
  }
  context.set_output(0, IntTensor(x.dtype(), x.shape(), axes));
  return OkStatus();
}

// `x` has a value or a pair for each axis, or for each spatial axis.
Status DataFormatVecPermute(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(Formats formats, ReadFormats(context.attrs()));
  const Tensor& x = context.input(0);
  RN_REQUIRE(x.rank() == 1 || (x.rank() == 2 && x.dim(1) == 2),
             "x must be a vector or have two columns, but has shape ", x.shape());
  if (x.dim(0) == std::ssize(formats.source) - 2) {
    const std::string_view spatial = x.dim(0) == 3 ? "DHW" : "HW";
    const auto is_other = [&](char letter) { return spatial.find(letter) == spatial.npos; };
    std::erase_if(formats.source, is_other);
    std::erase_if(formats.target, is_other);
  }
  RN_REQUIRE(x.dim(0) == std::ssize(formats.source), "x has shape ", x.shape(),
             ", which does not fit the axes '", formats.source, "'");
  Shape rows;
  for (const char letter : formats.target) {
    rows.push_back(static_cast<int64_t>(formats.source.find(letter)));
  }
  GatherRows(x, rows, x.shape().Product(1), context.Allocate(0, x.shape()), context.threads());
  return OkStatus();
}

constexpr OpEntry DataFormatOp(std::string_view name, KernelFactory kernel) {
  return {.name = name,
          .inputs = "x: T",
          .outputs = "y: T",
          .attrs =
              "T: {int32, int64} = DT_INT32; src_format: string = 'NHWC'; "
              "dst_format: string = 'NCHW'",
          .shape = UnchangedShape,
          .kernel = kernel,
          .gradient = NoGradient};
}

constexpr OpEntry kOps[] = {
    DataFormatOp("DataFormatDimMap", KernelFrom<DataFormatDimMap>),
    DataFormatOp("DataFormatVecPermute", KernelFrom<DataFormatVecPermute>),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
