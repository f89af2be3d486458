// Chooses a checkpoint's format, and puts tensors together from their saved slices.
#include "core/formats/checkpoint_reader.h"

#include <utility>

#include "core/base/arithmetic.h"
#include "core/base/files.h"
#include "core/formats/bundle_index.h"
#include "core/formats/bundle_reader.h"
#include "core/formats/slice_file_reader.h"

namespace runnel {

StatusOr<std::unique_ptr<CheckpointReader>> CheckpointReader::Open(const std::string& path) {
  RN_ASSIGN_OR_RETURN(const bool has_index, LookForPath(BundleIndexPath(path)));
  if (has_index) return OpenBundle(path);
  if (PathExists(path)) return OpenSliceFiles(path, {path});
  RN_ASSIGN_OR_RETURN(const std::vector<std::string> files, MatchingPaths(path));
  if (files.empty()) {
    return NotFound("there is no checkpoint at '", path, "': '", BundleIndexPath(path),
                    "' does not exist, and no file matches the path itself");
  }
  return OpenSliceFiles(path, files);
}

StatusOr<const SavedTensor*> CheckpointReader::Find(std::string_view name) const {
  const auto found = contents_.find(name);
  if (found == contents_.end()) {
    return NotFound("Key ", name, " not found in checkpoint '", path_, "', which holds ",
                    contents_.size(), " tensors");
  }
  return &found->second;
}

StatusOr<Tensor> CheckpointReader::Read(std::string_view name) const {
  RN_ASSIGN_OR_RETURN(const SavedTensor* saved, Find(name));
  return Assemble(name, *saved, TensorSlice::Whole(saved->shape));
}

StatusOr<Tensor> CheckpointReader::Read(std::string_view name, const TensorSlice& slice) const {
  RN_ASSIGN_OR_RETURN(const SavedTensor* saved, Find(name));
  RN_REQUIRE(slice.full_shape() == saved->shape, "'", name, "' has the shape ", saved->shape,
             " in the checkpoint '", path_, "', not ", slice.full_shape());
  return Assemble(name, *saved, slice);
}

StatusOr<Tensor> CheckpointReader::Assemble(std::string_view name, const SavedTensor& saved,
                                            const TensorSlice& wanted) const {
  const Shape shape = wanted.shape();
  std::vector<size_t> needed;
  std::vector<TensorSlice> pieces;
  int64_t covered = 0;
  for (size_t part = 0; part < saved.slices.size(); ++part) {
    const TensorSlice& slice = saved.slices[part];
    if (slice.starts() == wanted.starts() && slice.shape() == shape) {
      return ReadPart(name, saved, part);
    }
    const int64_t common = slice.Intersect(wanted).shape().num_elements();
    if (common == 0) continue;
    needed.push_back(part);
    pieces.push_back(slice.Intersect(wanted));
    covered = SaturatingAdd(covered, common);
  }
  // An overlap would make up the count for elements that were never saved.
  RN_RETURN_IF_ERROR(
      WithContext(CheckApart(pieces), "'", name, "' in the checkpoint '", path_, "'"));
  RN_REQUIRE(covered == shape.num_elements(), "the slices of '", name, "' in the checkpoint '",
             path_, "' cover ", covered, " elements of '", wanted, "', which has ",
             shape.num_elements());
  // The parts come first, to prove that the files can back the size of the result.
  std::vector<Tensor> parts;
  for (const size_t part : needed) {
    RN_ASSIGN_OR_RETURN(parts.emplace_back(), ReadPart(name, saved, part));
  }
  Tensor result = Tensor::Zeros(saved.dtype, shape);
  for (size_t i = 0; i < parts.size(); ++i) {
    CopyOverlap(saved.slices[needed[i]], std::exchange(parts[i], {}), wanted, result);
  }
  return result;
}

}  // namespace runnel
