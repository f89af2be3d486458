// The table behind MutableDenseHashTable.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/lookup/table.h"

namespace runnel {

// Its keys may be vectors, and two of them are reserved. It is exported as an array of buckets,
// laid out as TensorFlow needs to find them in a checkpoint.
class DenseTable final : public LookupTable {
 public:
  struct Options {
    Tensor empty_key;
    Tensor deleted_key;  // May have no value.
    RowType value;
    int64_t min_buckets = 0;
    float max_load_factor = 0;
  };

  static StatusOr<std::shared_ptr<LookupTable>> Create(Options options);

  Status Import(const Tensor& keys, const Tensor& values) override;
  StatusOr<Contents> Export() const override;

 private:
  explicit DenseTable(Options options);

  StatusOr<Shape> CheckKeys(const Tensor& keys) const override;
  bool IsReserved(const Tensor& keys, int64_t row) const;

  const Options options_;
};

}  // namespace runnel
