// The upb messages that both checkpoint formats use. Private to core/formats.
#pragma once

#include <cstdint>

#include "core/formats/proto/checkpoint.upb.h"
#include "core/formats/proto/graph.upb.h"
#include "core/formats/tensor_messages.h"
#include "core/formats/tensor_slice.h"

namespace runnel {

// Neither format has ever needed a second version.
inline constexpr int32_t kCheckpointVersion = 1;

inline Status CheckCheckpointVersion(const runnel_pb_VersionDef* version) {
  const int32_t needed = version != nullptr ? runnel_pb_VersionDef_min_consumer(version) : 0;
  RN_REQUIRE(needed <= kCheckpointVersion, "it needs a reader of version ", needed,
             ", and this one is of version ", kCheckpointVersion);
  return OkStatus();
}

inline StatusOr<TensorSlice> ReadSlice(const runnel_pb_TensorSliceProto* proto,
                                       const Shape& full_shape) {
  Shape starts;
  Shape lengths;
  for (const auto* extent : Repeated(runnel_pb_TensorSliceProto_extent, proto)) {
    starts.push_back(runnel_pb_TensorSliceProto_Extent_start(extent));
    lengths.push_back(runnel_pb_TensorSliceProto_Extent_has_length(extent)
                          ? runnel_pb_TensorSliceProto_Extent_length(extent)
                          : kWholeDim);
  }
  return TensorSlice::Create(full_shape, std::move(starts), std::move(lengths));
}

inline void WriteSlice(const TensorSlice& slice, runnel_pb_TensorSliceProto* proto, Arena& arena) {
  for (int i = 0; i < slice.starts().rank(); ++i) {
    auto* extent = runnel_pb_TensorSliceProto_add_extent(proto, arena);
    if (slice.lengths()[i] == kWholeDim) continue;
    runnel_pb_TensorSliceProto_Extent_set_start(extent, slice.starts()[i]);
    runnel_pb_TensorSliceProto_Extent_set_length(extent, slice.lengths()[i]);
  }
}

// The error `status`, met in the contents of the file `path`, as DATA_LOSS.
inline Status DamagedCheckpoint(const Status& status, std::string_view path) {
  if (status.code() != StatusCode::kInvalidArgument) return status;
  return DataLoss("cannot read the checkpoint file '", path, "': ", status.message());
}

}  // namespace runnel
