// Ops that hash strings into buckets, and Fingerprint.
#include <cstring>

#include "core/op/op.h"
#include "kernels/common/bytes/hash_functions.h"
#include "kernels/string/map_strings.h"

namespace runnel {
namespace {

template <uint64_t (*kHash)(std::string_view)>
class HashBucket final : public Kernel {
 public:
  Status Init(const KernelSetup& setup) override {
    num_buckets_ = setup.attrs["num_buckets"].AsInt();
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    return MapStrings<int64_t>(context,
                               [&](std::string_view text) { return kHash(text) % num_buckets_; });
  }

 private:
  uint64_t num_buckets_ = 1;
};

Status KeyedHashBucket(KernelContext& context) {
  const uint64_t num_buckets = context.attrs()["num_buckets"].AsInt();
  const std::vector<int64_t>& key = context.attrs()["key"].AsInts();
  RN_REQUIRE(key.size() == 2, "key must have 2 elements, but has ", key.size());
  return MapStrings<int64_t>(
      context, [&](std::string_view text) { return SipHash(key[0], key[1], text) % num_buckets; });
}

Status FingerprintShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const PartialShape data, context.InputOfRankAtLeast(0, 1));
  RN_RETURN_IF_ERROR(context.InputOfRank(1, 0).status());
  context.set_output(0, {data.dim(0), sizeof(uint64_t)});
  return OkStatus();
}

// Several strings get the fingerprint of their fingerprints.
uint64_t FingerprintRow(const Tensor& row) {
  if (row.dtype() != DType::kString) return Fingerprint64({row.bytes(), row.byte_size()});
  std::vector<uint64_t> each;
  for (const TString& text : row.flat<TString>()) each.push_back(Fingerprint64(text));
  if (each.size() == 1) return each[0];
  return Fingerprint64({reinterpret_cast<char*>(each.data()), each.size() * sizeof(uint64_t)});
}

Status Fingerprint(KernelContext& context) {
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& data = context.input(0);
  const std::string_view method = context.input(1).scalar<TString>();
  RN_REQUIRE(method == "farmhash64", "method must be 'farmhash64', but is '", method, "'");
  RN_REQUIRE(!kHandleTypes.contains(data.dtype()), "cannot fingerprint ", data.dtype());
  for (int64_t i = 0; i < data.dim(0); ++i) {
    context.output(0).data<uint64_t>()[i] = FingerprintRow(data.Row(i));
  }
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    StringMapOp("StringToHashBucket", "output: int64", "num_buckets: int >= 1",
                KernelOf<HashBucket<MurmurHash>>, "string_tensor: string"),
    StringMapOp("StringToHashBucketFast", "output: int64", "num_buckets: int >= 1",
                KernelOf<HashBucket<Fingerprint64>>),
    StringMapOp("StringToHashBucketStrong", "output: int64",
                "num_buckets: int >= 1; key: list(int)", KernelFrom<KeyedHashBucket>),
    {.name = "Fingerprint",
     .inputs = "data: T; method: string",
     .outputs = "fingerprint: uint8",
     .attrs = "T: type",
     .shape = FingerprintShape,
     .kernel = KernelFrom<Fingerprint>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
