// TF_CheckpointReader.
#include "core/formats/checkpoint_reader.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "c/tensor.h"
#include "tensorflow/c/c_api_experimental.h"

struct TF_CheckpointReader {
  std::unique_ptr<runnel::CheckpointReader> reader;
  std::vector<const char*> names;  // Sorted. They point into the reader.
};

namespace runnel::c {
namespace {

StatusOr<const SavedTensor*> Find(const TF_CheckpointReader* reader, const char* name) {
  return Required(reader, "reader").reader->Find(Text(name, "name"));
}

// Null if there is no such tensor.
const SavedTensor* FindOrNull(const TF_CheckpointReader* reader, const char* name) noexcept {
  return GuardOrNull<const SavedTensor>(nullptr, [&] { return Find(reader, name); });
}

}  // namespace

extern "C" {

TF_CheckpointReader* TF_NewCheckpointReader(const char* filename, TF_Status* status) {
  return GuardOrNull<TF_CheckpointReader>(status, [&]() -> StatusOr<TF_CheckpointReader*> {
    auto handle = std::make_unique<TF_CheckpointReader>();
    RN_ASSIGN_OR_RETURN(handle->reader,
                        CheckpointReader::Open(std::string(Text(filename, "filename"))));
    for (const auto& [name, unused] : handle->reader->contents())
      handle->names.push_back(name.c_str());
    return handle.release();
  });
}

void TF_DeleteCheckpointReader(TF_CheckpointReader* reader) { delete reader; }

int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader, const char* name) {
  return FindOrNull(reader, name) != nullptr ? 1 : 0;
}

int TF_CheckpointReaderSize(TF_CheckpointReader* reader) {
  return reader != nullptr ? static_cast<int>(reader->names.size()) : 0;
}

const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader* reader, int index) {
  return index >= 0 && index < TF_CheckpointReaderSize(reader) ? reader->names[index] : nullptr;
}

TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader* reader, const char* name) {
  const SavedTensor* saved = FindOrNull(reader, name);
  return ToC(saved != nullptr ? saved->dtype : DType::kInvalid);
}

int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader* reader, const char* name) {
  const SavedTensor* saved = FindOrNull(reader, name);
  return saved != nullptr ? saved->shape.rank() : -1;
}

void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader* reader, const char* name,
                                         int64_t* dims, int num_dims, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(const SavedTensor* saved, Find(reader, name));
    RN_REQUIRE(saved->shape.rank() == num_dims, "'", name, "' has the shape ", saved->shape,
               ", but num_dims is ", num_dims);
    std::ranges::copy(saved->shape, Array(dims, num_dims, "dims").begin());
    return OkStatus();
  });
}

TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader* reader, const char* name,
                                        TF_Status* status) {
  return GuardOrNull<TF_Tensor>(status, [&]() -> StatusOr<TF_Tensor*> {
    RN_ASSIGN_OR_RETURN(Tensor tensor, Required(reader, "reader").reader->Read(Text(name, "name")));
    return NewTensorHandle(std::move(tensor));
  });
}

}  // extern "C"
}  // namespace runnel::c
