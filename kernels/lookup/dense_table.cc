// Reserved keys, and the bucket layout of dense tables.
#include "kernels/lookup/dense_table.h"

#include <bit>
#include <unordered_map>

#include "kernels/common/bytes/hash_functions.h"

namespace runnel {
namespace {

uint64_t BucketHash(const Tensor& keys, int64_t row, int64_t width) {
  const auto hash_of = [&](int64_t index) -> uint64_t {
    return keys.dtype() == DType::kString ? MurmurHash(keys.data<TString>()[index])
                                          : IntAt(keys, index);
  };
  if (width == 1) return hash_of(row);
  uint64_t hash = 0;
  for (int64_t i = 0; i < width; ++i) {
    hash ^= hash_of(row * width + i) + 0x9e3779b97f4a7800 + (hash << 10) + (hash >> 4);
  }
  return hash;
}

}  // namespace

DenseTable::DenseTable(Options options)
    : LookupTable({options.empty_key.dtype(), options.empty_key.shape()}, options.value),
      options_(std::move(options)) {}

StatusOr<std::shared_ptr<LookupTable>> DenseTable::Create(Options options) {
  const Tensor& empty_key = options.empty_key;
  RN_REQUIRE(options.max_load_factor > 0 && options.max_load_factor < 1,
             "max_load_factor must be between 0 and 1, but is ", options.max_load_factor);
  RN_REQUIRE(options.min_buckets >= 4 && std::has_single_bit<uint64_t>(options.min_buckets),
             "initial_num_buckets must be a power of two from 4 up, but is ", options.min_buckets);
  RN_REQUIRE(
      empty_key.rank() <= 1 && empty_key.num_elements() > 0 && options.value.shape.rank() <= 1,
      "keys and values must be scalars or vectors, but have the shapes ", empty_key.shape(),
      " and ", options.value.shape);
  RN_REQUIRE(
      !options.deleted_key.has_value() || (options.deleted_key.shape() == empty_key.shape() &&
                                           !SameContents(options.deleted_key, empty_key)),
      "empty_key and deleted_key must be different, and of one shape");
  if (!options.deleted_key.has_value()) options.deleted_key = empty_key;
  return std::shared_ptr<LookupTable>(new DenseTable(std::move(options)));
}

bool DenseTable::IsReserved(const Tensor& keys, int64_t row) const {
  const int64_t width = options_.empty_key.num_elements();
  return SameRow(keys, row, options_.empty_key, 0, width) ||
         SameRow(keys, row, options_.deleted_key, 0, width);
}

StatusOr<Shape> DenseTable::CheckKeys(const Tensor& keys) const {
  RN_ASSIGN_OR_RETURN(Shape leading, LookupTable::CheckKeys(keys));
  const int64_t count = leading.num_elements();
  for (int64_t row = 0; row < count; ++row) {
    RN_REQUIRE(!IsReserved(keys, row), "key ", row, " is the table's empty_key or deleted_key");
  }
  return leading;
}

Status DenseTable::Import(const Tensor& keys, const Tensor& values) {
  RN_RETURN_IF_ERROR(CheckTypes(keys.dtype(), values.dtype()));
  const int64_t count = keys.rank() == 2 ? keys.dim(0) : 0;
  const Shape key_buckets = {count, key().shape.num_elements()};
  const Shape value_buckets = {count, value().shape.num_elements()};
  RN_REQUIRE(keys.shape() == key_buckets && values.shape() == value_buckets,
             "expected matrices of buckets, of the shapes ", key_buckets, " and ", value_buckets,
             ", but was given ", keys, " and ", values);
  RowMap map(key(), value());
  for (int64_t row = 0; row < count; ++row) {
    if (!IsReserved(keys, row)) map.Put(keys, values, row);
  }
  Replace(std::move(map));
  return OkStatus();
}

StatusOr<LookupTable::Contents> DenseTable::Export() const {
  RN_ASSIGN_OR_RETURN(const Contents entries, LookupTable::Export());
  const int64_t count = entries.keys.dim(0);
  const int64_t key_width = key().shape.num_elements();
  const int64_t value_width = value().shape.num_elements();
  int64_t num_buckets = options_.min_buckets;
  while (static_cast<double>(count) > static_cast<double>(num_buckets) * options_.max_load_factor &&
         num_buckets <= INT64_MAX / 2) {
    num_buckets *= 2;
  }

  Contents buckets = {Tensor(key().type, {num_buckets, key_width}),
                      Tensor::Zeros(value().type, {num_buckets, value_width})};
  for (int64_t bucket = 0; bucket < num_buckets; ++bucket) {
    CopyElements(options_.empty_key, 0, buckets.keys, bucket * key_width, key_width);
  }
  // Keys that start at one bucket try the same ones, so each goes on where the last stopped.
  struct Probe {
    int64_t bucket;
    int64_t step = 1;
  };
  std::unordered_map<int64_t, Probe> probes;
  for (int64_t row = 0; row < count; ++row) {
    auto bucket = static_cast<int64_t>(BucketHash(entries.keys, row, key_width) % num_buckets);
    if (!IsReserved(buckets.keys, bucket)) {
      Probe& probe = probes.try_emplace(bucket, Probe{bucket}).first->second;
      while (!IsReserved(buckets.keys, probe.bucket)) {
        probe.bucket = (probe.bucket + probe.step++) % num_buckets;
      }
      bucket = probe.bucket;
    }
    CopyElements(entries.keys, row * key_width, buckets.keys, bucket * key_width, key_width);
    CopyElements(entries.values, row * value_width, buckets.values, bucket * value_width,
                 value_width);
  }
  return buckets;
}

}  // namespace runnel
