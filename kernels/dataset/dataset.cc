// Datasets of tensors that are in memory, and the iterators that step through them.
#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "core/op/named_resource.h"
#include "core/op/op.h"
#include "kernels/common/movement/rows.h"
#include "kernels/common/resource/handle_op.h"

namespace runnel {
namespace {

// The types and shapes of an element's components.
struct ElementSpec {
  std::vector<DType> types;
  std::vector<PartialShape> shapes;

  static ElementSpec Of(const AttrMap& attrs, std::string_view types_attr = "output_types") {
    return {attrs[types_attr].AsTypes(), attrs["output_shapes"].AsShapes()};
  }

  Status CheckFits(const ElementSpec& given) const {
    RN_REQUIRE(given.types == types, "expected components of [", StrJoin(types), "], but got [",
               StrJoin(given.types), "]");
    RN_REQUIRE(std::ranges::equal(shapes, given.shapes, &PartialShape::IsCompatibleWith),
               "expected components of shapes ", StrJoin(shapes), ", but got ",
               StrJoin(given.shapes));
    return OkStatus();
  }
};

// Immutable once it is made. Element i is row i of each column.
struct Dataset final : Object {
  static constexpr std::string_view kKind = "dataset";
  std::string_view kind() const override { return kKind; }

  ElementSpec spec;
  std::vector<Tensor> columns;
};

class Iterator final : public Destructible {
 public:
  static constexpr std::string_view kKind = "iterator";

  explicit Iterator(ElementSpec spec) : spec_(std::move(spec)) {}
  std::string_view kind() const override { return kKind; }
  const ElementSpec& spec() const { return spec_; }

  Status Start(const Dataset& dataset) {
    RN_RETURN_IF_ERROR(spec_.CheckFits(dataset.spec));
    const std::scoped_lock lock(mutex_);
    columns_ = dataset.columns;
    position_ = 0;
    return OkStatus();
  }

  StatusOr<std::vector<Tensor>> Next() {
    const std::scoped_lock lock(mutex_);
    if (columns_.empty()) return FailedPrecondition("MakeIterator has not run on this iterator");
    if (position_ == columns_[0].dim(0)) return OutOfRange("End of sequence");
    std::vector<Tensor> element;
    element.reserve(columns_.size());
    for (const Tensor& column : columns_) element.push_back(column.Row(position_));
    ++position_;
    return element;
  }

 private:
  void FreeContents() override {
    const std::scoped_lock lock(mutex_);
    columns_.clear();
  }

  const ElementSpec spec_;
  std::mutex mutex_;
  std::vector<Tensor> columns_;
  int64_t position_ = 0;
};

// The inputs are cut into rows if `kSlices`, and are otherwise the only element.
template <bool kSlices>
Status MakeDataset(KernelContext& context) {
  auto dataset = std::make_shared<Dataset>();
  for (int i = 0; i < context.num_inputs(); ++i) {
    Tensor column = context.input(i).Kept();
    if (kHandleTypes.contains(column.dtype()))
      return Unimplemented("a dataset cannot hold ", column.dtype(), " components");
    if (!kSlices) column = column.View(0, ConcatShapes({1}, column.shape()).dims());
    RN_REQUIRE(column.rank() > 0, "component ", i, " is a scalar, so it has no slices");
    dataset->columns.push_back(column);
    RN_REQUIRE(column.dim(0) == dataset->columns[0].dim(0), "component ", i, " has ", column.dim(0),
               " slices, but the first has ", dataset->columns[0].dim(0));
    dataset->spec.types.push_back(column.dtype());
    RN_ASSIGN_OR_RETURN(dataset->spec.shapes.emplace_back(), RowShape(column.shape()));
  }
  RN_RETURN_IF_ERROR(ElementSpec::Of(context.attrs(), "Toutput_types").CheckFits(dataset->spec));
  context.set_output(0, Tensor::OfHandle(DType::kVariant, std::move(dataset)));
  return OkStatus();
}

class IteratorKernel final : public NamedResourceKernel<Iterator> {
  StatusOr<std::shared_ptr<Iterator>> Make(const KernelContext& context) const override {
    return std::make_shared<Iterator>(ElementSpec::Of(context.attrs()));
  }
  Status CheckFits(const Iterator& shared, const Iterator& wanted) const override {
    return shared.spec().CheckFits(wanted.spec());
  }
};

Status MakeIterator(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const Dataset* dataset, ObjectIn<Dataset>(context.input(0)));
  RN_ASSIGN_OR_RETURN(Iterator * iterator, ObjectIn<Iterator>(context.input(1)));
  return iterator->Start(*dataset);
}

Status GetNextShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(0, 0).status());
  return DeclaredShapes(context);
}

Status GetNext(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(Iterator * iterator, ObjectIn<Iterator>(context.input(0)));
  RN_ASSIGN_OR_RETURN(const std::vector<Tensor> element, iterator->Next());
  ElementSpec found;
  for (const Tensor& component : element) {
    found.types.push_back(component.dtype());
    found.shapes.emplace_back(component.shape());
  }
  RN_RETURN_IF_ERROR(ElementSpec::Of(context.attrs()).CheckFits(found));
  for (int i = 0; i < context.num_outputs(); ++i) context.set_output(i, element[i]);
  return OkStatus();
}

constexpr OpEntry DatasetWith(std::string_view attrs, KernelFactory kernel) {
  return {.outputs = "handle: variant", .attrs = attrs, .shape = ScalarShape, .kernel = kernel};
}

constexpr OpEntry kIterator = {
    .outputs = "handle: resource",
    .attrs =
        "shared_name: string; container: string; output_types: list(type) >= 1; "
        "output_shapes: list(shape) >= 1",
    .shape = ScalarShape,
    .kernel = KernelOf<IteratorKernel>};
constexpr OpEntry kGetNext = {
    .outputs = "components: output_types",
    .attrs = "output_types: list(type) >= 1; output_shapes: list(shape) >= 1",
    .shape = GetNextShape,
    .kernel = KernelFrom<GetNext>};

constexpr OpEntry kOps[] = {
    OpaqueHandleOp("TensorDataset", "components: Toutput_types",
                   DatasetWith("Toutput_types: list(type) >= 1; output_shapes: list(shape) >= 1; "
                               "metadata: string = ''",
                               KernelFrom<MakeDataset<false>>)),
    OpaqueHandleOp("TensorSliceDataset", "components: Toutput_types",
                   DatasetWith("Toutput_types: list(type) >= 1; output_shapes: list(shape) >= 1; "
                               "is_files: bool = false; metadata: string = ''; "
                               "replicate_on_split: bool = false",
                               KernelFrom<MakeDataset<true>>)),
    OpaqueHandleOp("Iterator", "", kIterator),
    OpaqueHandleOp("IteratorV2", "", kIterator),
    OpaqueHandleOp("MakeIterator", "dataset: variant; iterator: resource",
                   {.kernel = KernelFrom<MakeIterator>}),
    OpaqueHandleOp("IteratorGetNext", "iterator: resource", kGetNext),
    OpaqueHandleOp("IteratorGetNextSync", "iterator: resource", kGetNext),
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
