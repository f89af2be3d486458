// The ops that make lookup tables.
#include <memory>

#include "core/op/named_resource.h"
#include "core/op/op.h"
#include "kernels/common/resource/handle_op.h"
#include "kernels/lookup/dense_table.h"
#include "kernels/lookup/table.h"

namespace runnel {
namespace {

using TableMaker = StatusOr<std::shared_ptr<LookupTable>> (*)(const KernelContext& context);

StatusOr<RowType> ValueType(const AttrMap& attrs) {
  const AttrValue* shape = attrs.Find("value_shape");
  RN_REQUIRE(shape == nullptr || shape->AsShape().IsFullyKnown(),
             "value_shape must be fully known, but is ", *shape);
  return RowType{attrs["value_dtype"].AsType(), attrs["value_shape"].AsShape().dims()};
}

StatusOr<std::shared_ptr<LookupTable>> MakeFixed(const KernelContext& context) {
  const AttrMap& attrs = context.attrs();
  return std::make_shared<FixedTable>(attrs["key_dtype"].AsType(), attrs["value_dtype"].AsType());
}

StatusOr<std::shared_ptr<LookupTable>> MakeMutable(const KernelContext& context) {
  RN_ASSIGN_OR_RETURN(RowType value, ValueType(context.attrs()));
  RN_REQUIRE(value.shape.rank() == 1 || !context.attrs().Has("value_shape"),
             "value_shape must be that of a vector, but is ", value.shape);
  return std::make_shared<LookupTable>(RowType{.type = context.attrs()["key_dtype"].AsType()},
                                       std::move(value));
}

StatusOr<std::shared_ptr<LookupTable>> MakeDense(const KernelContext& context) {
  const AttrMap& attrs = context.attrs();
  RN_ASSIGN_OR_RETURN(RowType value, ValueType(attrs));
  return DenseTable::Create(
      {.empty_key = context.input(0).Kept(),
       .deleted_key = context.num_inputs() > 1 ? context.input(1).Kept() : Tensor(),
       .value = std::move(value),
       .min_buckets = attrs["initial_num_buckets"].AsInt(),
       .max_load_factor = attrs["max_load_factor"].AsFloat()});
}

template <TableMaker kMake>
class TableKernel final : public NamedResourceKernel<LookupTable> {
 public:
  Status Init(const KernelSetup& setup) override {
    const DType key_type = setup.attrs["key_dtype"].AsType();
    RN_REQUIRE(key_type == DType::kString || kIntegerTypes.contains(key_type),
               "keys must be strings or integers, not ", key_type);
    return NamedResourceKernel::Init(setup);
  }

 private:
  StatusOr<std::shared_ptr<LookupTable>> Make(const KernelContext& context) const override {
    return kMake(context);
  }
  Status CheckFits(const LookupTable& shared, const LookupTable& wanted) const override {
    return shared.CheckTypes(wanted.key().type, wanted.value().type);
  }
};

// The handle describes a key, then a value.
Status TableShape(ShapeContext& context) {
  const AttrMap& attrs = context.attrs();
  RN_ASSIGN_OR_RETURN(const RowType value, ValueType(attrs));
  const PartialShape key = context.num_inputs() > 0 ? context.input(0) : PartialShape::Scalar();
  context.set_output_handle(0, {{key, attrs["key_dtype"].AsType()}, {value.shape, value.type}});
  return ScalarShape(context);
}

constexpr std::string_view kReference = "table_handle: Ref(string)";
constexpr std::string_view kResource = "table_handle: resource";

template <TableMaker kMake>
constexpr OpEntry TableOp(std::string_view name, std::string_view output, std::string_view attrs,
                          std::string_view inputs = "") {
  return {.name = name,
          .inputs = inputs,
          .outputs = output,
          .attrs = attrs,
          .traits = kStateful,
          .effect = Effect::kOtherState,
          .shape = output == kResource ? TableShape : OldHandleShape,
          .kernel = KernelOf<TableKernel<kMake>>,
          .gradient = NoGradient};
}

// An anonymous table has all of its named sibling's attrs but those that name it.
constexpr std::string_view Unnamed(std::string_view attrs) {
  return attrs.substr(attrs.find("key_dtype"));
}

constexpr std::string_view kDenseAttrs =
    "container: string = ''; shared_name: string = ''; use_node_name_sharing: bool = false; "
    "key_dtype: type; value_dtype: type; value_shape: shape = { }; "
    "initial_num_buckets: int = 131072; max_load_factor: float = 0.8";
constexpr std::string_view kTensorAttrs = kDenseAttrs.substr(0, kDenseAttrs.find("; initial_num"));
constexpr std::string_view kScalarAttrs = kDenseAttrs.substr(0, kDenseAttrs.find("; value_shape"));
constexpr std::string_view kReservedKeys = "empty_key: key_dtype; deleted_key: key_dtype";

constexpr OpEntry kOps[] = {
    TableOp<MakeFixed>("HashTable", kReference, kScalarAttrs),
    TableOp<MakeFixed>("HashTableV2", kResource, kScalarAttrs),
    TableOp<MakeFixed>("AnonymousHashTable", kResource, Unnamed(kScalarAttrs)),
    TableOp<MakeMutable>("MutableHashTable", kReference, kScalarAttrs),
    TableOp<MakeMutable>("MutableHashTableV2", kResource, kScalarAttrs),
    TableOp<MakeMutable>("AnonymousMutableHashTable", kResource, Unnamed(kScalarAttrs)),
    TableOp<MakeMutable>("MutableHashTableOfTensors", kReference, kTensorAttrs),
    TableOp<MakeMutable>("MutableHashTableOfTensorsV2", kResource, kTensorAttrs),
    TableOp<MakeMutable>("AnonymousMutableHashTableOfTensors", kResource, Unnamed(kTensorAttrs)),
    TableOp<MakeDense>("MutableDenseHashTable", kReference, kDenseAttrs, "empty_key: key_dtype"),
    TableOp<MakeDense>("MutableDenseHashTableV2", kResource, kDenseAttrs, kReservedKeys),
    TableOp<MakeDense>("AnonymousMutableDenseHashTable", kResource, Unnamed(kDenseAttrs),
                       kReservedKeys),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
