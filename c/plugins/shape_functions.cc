// What the shape functions of plug-ins call.
#include <algorithm>

#include "c/plugins/attr_access.h"
#include "c/plugins/callbacks.h"
#include "c/plugins/op_table.h"
#include "c/tensor.h"

struct TF_ShapeInferenceContext {
  runnel::ShapeContext& node;
};

struct TF_ShapeHandle {
  runnel::PartialShape shape;
};

struct TF_DimensionHandle {
  int64_t size = runnel::kUnknownDim;
};

namespace runnel::c {
namespace {

ShapeContext& NodeOf(TF_ShapeInferenceContext* ctx) { return Required(ctx, "ctx").node; }

TF_ShapeHandle* NewHandle(const PartialShape& shape) {
  return GuardOrNull<TF_ShapeHandle>(nullptr, [&] { return new TF_ShapeHandle{shape}; });
}

// `relation` says in words how `rank` bounds the handle's, which has to be from `low` to `high`.
Status Constrain(const TF_ShapeHandle* handle, const char* relation, int64_t rank, int64_t low,
                 int64_t high, TF_ShapeHandle* result) {
  const PartialShape& shape = Required(handle, "handle").shape;
  RN_REQUIRE(rank >= 0 && (low <= kMaxRank), "no shape has the rank ", rank);
  RN_REQUIRE(!shape.has_rank() || (shape.rank() >= low && shape.rank() <= high), "Shape must be ",
             relation, "rank ", rank, " but is rank ", shape.rank(), ": ", shape);
  Required(result, "result").shape = shape;
  return OkStatus();
}

StatusOr<PartialShape> Subshape(const PartialShape& shape, int64_t start, int64_t end) {
  if (!shape.has_rank()) return shape;
  const int64_t rank = shape.rank();
  const auto position = [&](int64_t index) {
    return index < 0 ? index + rank : std::min(index, rank);
  };
  RN_REQUIRE(position(start) >= 0 && position(start) <= position(end), "the shape ", shape,
             " has no dimensions from ", start, " to ", end);
  return shape.dims().Slice(static_cast<int>(position(start)), static_cast<int>(position(end)));
}

}  // namespace

Status PluginShapeRule(ShapeContext& context) {
  if (context.op() == nullptr) return OkStatus();
  TF_ShapeInferenceContext ctx{context};
  return CallWithStatus(PluginEntry::Of(*context.op()).details.shape_function, &ctx);
}

extern "C" {

TF_ShapeHandle* TF_NewShapeHandle() { return NewHandle({}); }
void TF_DeleteShapeHandle(TF_ShapeHandle* handle) { delete handle; }
TF_DimensionHandle* TF_NewDimensionHandle() { return new (std::nothrow) TF_DimensionHandle; }
void TF_DeleteDimensionHandle(TF_DimensionHandle* handle) { delete handle; }

TF_ShapeHandle* TF_ShapeInferenceContextScalar(TF_ShapeInferenceContext* /*ctx*/) {
  return NewHandle(PartialShape::Scalar());
}

TF_ShapeHandle* TF_ShapeInferenceContextVectorFromSize(TF_ShapeInferenceContext* /*ctx*/,
                                                       size_t size) {
  return NewHandle(Shape{std::max(static_cast<int64_t>(size), kUnknownDim)});
}

int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext* ctx) {
  return ctx != nullptr ? ctx->node.num_inputs() : 0;
}

void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext* ctx, int i, TF_ShapeHandle* handle,
                                      TF_Status* status) {
  Guard(status, [&] {
    const ShapeContext& node = NodeOf(ctx);
    RN_REQUIRE(i >= 0 && i < node.num_inputs(), "there is no input ", i, " among ",
               node.num_inputs());
    Required(handle, "handle").shape = node.input(i);
    return OkStatus();
  });
}

void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext* ctx, int i, TF_ShapeHandle* handle,
                                       TF_Status* status) {
  Guard(status, [&] {
    ShapeContext& node = NodeOf(ctx);
    RN_REQUIRE(i >= 0 && i < node.num_outputs(), "there is no output ", i, " among ",
               node.num_outputs());
    node.set_output(i, Required(handle, "handle").shape);
    return OkStatus();
  });
}

void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext* ctx, TF_Status* status) {
  Guard(status, [&] {
    ShapeContext& node = NodeOf(ctx);
    for (int i = 0; i < node.num_outputs(); ++i) node.set_output(i, {});
  });
}

void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext* ctx, const char* attr_name,
                                          TF_DataType* val, TF_Status* status) {
  Guard(status, [&] {
    Required(val, "val") =
        ToC(RequiredAttr(NodeOf(ctx).attrs(), attr_name, AttrKind::kType).AsType());
  });
}

int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext* /*ctx*/, TF_ShapeHandle* handle) {
  return handle != nullptr ? handle->shape.rank() : -1;
}

int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext* ctx, TF_ShapeHandle* handle) {
  return TF_ShapeInferenceContextRank(ctx, handle) >= 0 ? 1 : 0;
}

void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext* /*ctx*/, TF_ShapeHandle* handle,
                                      int64_t rank, TF_ShapeHandle* result, TF_Status* status) {
  Guard(status, [&] {
    RN_RETURN_IF_ERROR(Constrain(handle, "", rank, rank, rank, result));
    if (!result->shape.has_rank()) result->shape = PartialShape::OfRank(static_cast<int>(rank));
    return OkStatus();
  });
}

void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext* /*ctx*/,
                                             TF_ShapeHandle* handle, int64_t rank,
                                             TF_ShapeHandle* result, TF_Status* status) {
  Guard(status, [&] { return Constrain(handle, "at least ", rank, rank, kMaxRank, result); });
}

void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext* /*ctx*/,
                                            TF_ShapeHandle* handle, int64_t rank,
                                            TF_ShapeHandle* result, TF_Status* status) {
  Guard(status, [&] { return Constrain(handle, "at most ", rank, 0, rank, result); });
}

void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext* /*ctx*/,
                                      TF_ShapeHandle* shape_handle, int64_t start, int64_t end,
                                      TF_ShapeHandle* result, TF_Status* status) {
  Guard(status, [&]() -> Status {
    RN_ASSIGN_OR_RETURN(Required(result, "result").shape,
                        Subshape(Required(shape_handle, "shape_handle").shape, start, end));
    return OkStatus();
  });
}

void TF_ShapeInferenceContextConcatenateShapes(TF_ShapeInferenceContext* /*ctx*/,
                                               TF_ShapeHandle* first, TF_ShapeHandle* second,
                                               TF_ShapeHandle* result, TF_Status* status) {
  Guard(status, [&] {
    PartialShape joined =
        ConcatShapes(Required(first, "first").shape, Required(second, "second").shape);
    RN_REQUIRE(joined.rank() <= kMaxRank, "no shape has the rank ", joined.rank());
    Required(result, "result").shape = std::move(joined);
    return OkStatus();
  });
}

void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext* /*ctx*/, TF_ShapeHandle* shape_handle,
                                 int64_t i, TF_DimensionHandle* result) {
  if (result != nullptr)
    result->size = shape_handle != nullptr ? shape_handle->shape.dim(i) : kUnknownDim;
}

int64_t TF_DimensionHandleValue(TF_DimensionHandle* dim_handle) {
  return dim_handle != nullptr ? dim_handle->size : kUnknownDim;
}

int TF_DimensionHandleValueKnown(TF_DimensionHandle* dim_handle) {
  return TF_DimensionHandleValue(dim_handle) != kUnknownDim ? 1 : 0;
}

}  // extern "C"
}  // namespace runnel::c
