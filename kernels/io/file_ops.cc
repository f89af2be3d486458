// Ops on whole files and their names, and the conversion of tensors to and from bytes.
#include <algorithm>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/formats/bundle_index.h"
#include "core/formats/tensor_proto.h"
#include "core/op/op.h"

namespace runnel {
namespace {

Status ScalarInputsShape(ShapeContext& context) {
  for (int i = 0; i < context.num_inputs(); ++i) {
    RN_RETURN_IF_ERROR(context.InputOfRank(i, 0).status());
  }
  return ScalarShape(context);
}

Status ReadFileOp(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const std::string path(context.input(0).scalar<TString>().view());
  RN_ASSIGN_OR_RETURN(const auto file, ReadableFile::Open(path));
  return file->Read(0, file->size(),
                    context.output(0).data<TString>()->ResizeUninitialized(file->size()));
}

Status WriteFileOp(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  const std::string path(context.input(0).scalar<TString>().view());
  RN_RETURN_IF_ERROR(CreateDirectoriesFor(path));
  return WriteFile(path, context.input(1).scalar<TString>());
}

Status MatchingFilesShape(ShapeContext& context) {
  RN_REQUIRE(context.input(0).rank() <= 1, "the patterns must be a scalar or a vector, but have ",
             "the shape ", context.input(0));
  context.set_output(0, PartialShape::OfRank(1));
  return OkStatus();
}

Status MatchingFiles(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.RunShapeRule().status());
  std::vector<std::string> paths;
  for (const TString& pattern : context.input(0).flat<TString>()) {
    RN_ASSIGN_OR_RETURN(const auto matches, MatchingPaths(std::string(pattern.view())));
    paths.insert(paths.end(), matches.begin(), matches.end());
  }
  std::ranges::sort(paths);
  context.set_output(0, Tensor::Vector<TString>(paths));
  return OkStatus();
}

Status ShardedFilename(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  *context.output(0).data<TString>() =
      ShardedName(context.input(0).scalar<TString>(), context.input(1).scalar<int32_t>(),
                  context.input(2).scalar<int32_t>());
  return OkStatus();
}

Status ShardedFilespec(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  constexpr std::string_view kAnyShard = "?????";
  const std::string_view base = context.input(0).scalar<TString>();
  *context.output(0).data<TString>() = ShardedName(base, 0, context.input(1).scalar<int32_t>())
                                           .replace(base.size() + 1, kAnyShard.size(), kAnyShard);
  return OkStatus();
}

Status SerializeTensor(KernelContext& context) {
  const Tensor& tensor = context.input(0);
  if (kHandleTypes.contains(tensor.dtype())) return UnsupportedType(tensor.dtype());
  context.set_output(0, Tensor::String(SerializeTensorProto(tensor)));
  return OkStatus();
}

Status ParseTensor(KernelContext& context) {
  const Tensor& serialized = context.input(0);
  RN_REQUIRE(serialized.rank() == 0, "expected one serialized tensor, got ", serialized);
  const DType type = context.output_type(0);
  if (kHandleTypes.contains(type)) return UnsupportedType(type);
  RN_ASSIGN_OR_RETURN(Tensor tensor, ParseTensorProto(serialized.scalar<TString>()));
  RN_REQUIRE(tensor.dtype() == type, "the serialized tensor is ", tensor, ", not of type ", type);
  context.set_output(0, std::move(tensor));
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "ReadFile",
     .inputs = "filename: string",
     .outputs = "contents: string",
     .effect = Effect::kOtherState,
     .shape = ScalarInputsShape,
     .kernel = KernelFrom<ReadFileOp>,
     .gradient = NoGradient},
    {.name = "WriteFile",
     .inputs = "filename: string; contents: string",
     .traits = kStateful,
     .effect = Effect::kOtherState,
     .shape = ScalarInputsShape,
     .kernel = KernelFrom<WriteFileOp>,
     .gradient = NoGradient},
    {.name = "MatchingFiles",
     .inputs = "pattern: string",
     .outputs = "filenames: string",
     .effect = Effect::kOtherState,
     .shape = MatchingFilesShape,
     .kernel = KernelFrom<MatchingFiles>,
     .gradient = NoGradient},
    {.name = "ShardedFilename",
     .inputs = "basename: string; shard: int32; num_shards: int32",
     .outputs = "filename: string",
     .shape = ScalarInputsShape,
     .kernel = KernelFrom<ShardedFilename>,
     .gradient = NoGradient},
    {.name = "ShardedFilespec",
     .inputs = "basename: string; num_shards: int32",
     .outputs = "filename: string",
     .shape = ScalarInputsShape,
     .kernel = KernelFrom<ShardedFilespec>,
     .gradient = NoGradient},
    {.name = "SerializeTensor",
     .inputs = "tensor: T",
     .outputs = "serialized: string",
     .attrs = "T: type",
     .shape = ScalarShape,
     .kernel = KernelFrom<SerializeTensor>,
     .gradient = NoGradient},
    {.name = "ParseTensor",
     .inputs = "serialized: string",
     .outputs = "output: out_type",
     .attrs = "out_type: type",
     .kernel = KernelFrom<ParseTensor>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
