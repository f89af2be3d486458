// Einsum, as one batched product that reads and writes in place wherever strides allow.
#include <algorithm>
#include <functional>
#include <optional>
#include <string>

#include "core/op/op.h"
#include "kernels/common/movement/strided_copy.h"
#include "kernels/product/einsum_equation.h"
#include "kernels/product/product_kernels.h"

namespace runnel {
namespace {

constexpr char kEllipsis = EinsumEquation::kEllipsis;

bool Contains(const auto& range, auto item) {
  return std::ranges::find(range, item) != range.end();
}

// The items of `range` that pass `keep`, each once.
template <typename Range>
Range Unique(const Range& range, const auto& keep) {
  Range kept;
  for (const auto item : range) {
    if (keep(item) && !Contains(kept, item)) kept.push_back(item);
  }
  return kept;
}

Shape Joined(Shape first, const Shape& second, const Shape& third) {
  first.append(second);
  first.append(third);
  return first;
}

// Where a tensor's elements lie: a stride for each label, which is 0 if the tensor does not vary
// along it. A label that a tensor has twice walks its diagonal.
class LabelStrides {
 public:
  LabelStrides(const Shape& labels, const Shape& shape, int num_labels)
      : strides_(Shape::Filled(num_labels, 0)) {
    const Shape strides = shape.Strides();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] != 1) strides_[labels[axis]] += strides[axis];
    }
    labels_ = Unique(labels, [&](int64_t label) { return Has(label); });
  }

  bool Has(int64_t label) const { return strides_[label] != 0; }
  // Those along which the tensor varies.
  const Shape& labels() const { return labels_; }

  Shape StridesOf(const Shape& labels) const {
    Shape strides;
    for (const int64_t label : labels) strides.push_back(strides_[label]);
    return strides;
  }

  // The stride with which these labels, in order, act as one axis, if they do.
  std::optional<int64_t> MergedStride(const Shape& labels, const Shape& sizes) const {
    for (int i = 1; i < labels.rank(); ++i) {
      if (strides_[labels[i - 1]] != strides_[labels[i]] * sizes[labels[i]]) return std::nullopt;
    }
    return labels.empty() ? 1 : strides_[labels.back()];
  }

 private:
  Shape strides_;
  Shape labels_;
};

struct Term {
  Tensor tensor;
  LabelStrides layout;
};

// The work of one run, on inputs that are not empty.
class EinsumRun {
 public:
  EinsumRun(const LabeledEquation& equation, DType type, BatchMultiplier multiply, ThreadPool& pool)
      : equation_(equation),
        type_(type),
        multiply_(multiply),
        pool_(pool),
        output_(DenseLayout(equation.output)) {}

  StatusOr<Tensor> Of(const Term& only) const {
    RN_ASSIGN_OR_RETURN(const Term summed, SumUnshared(only, output_));
    return AsOutput(summed);
  }

  StatusOr<Tensor> Of(const Term& first, const Term& second) const {
    RN_ASSIGN_OR_RETURN(const Term a, SumUnshared(first, second.layout));
    RN_ASSIGN_OR_RETURN(const Term b, SumUnshared(second, first.layout));
    // The output's innermost axis should run along the columns.
    const bool swap = !output_.labels().empty() && !b.layout.Has(output_.labels().back());
    RN_ASSIGN_OR_RETURN(const Term product,
                        swap ? Contract(b, a, output_.labels()) : Contract(a, b, output_.labels()));
    return AsOutput(product);
  }

 private:
  LabelStrides DenseLayout(const Shape& labels) const {
    return {labels, equation_.SizesOf(labels), equation_.sizes.rank()};
  }

  // The term as a dense tensor whose axes are `labels`.
  Term Rearranged(const Term& term, const Shape& labels) const {
    const Shape shape = equation_.SizesOf(labels);
    return {BoxOf(term.tensor, {0, term.layout.StridesOf(labels)}, shape, pool_),
            DenseLayout(labels)};
  }

  // `term` has the output's labels, in any layout.
  Tensor AsOutput(const Term& term) const {
    const Shape shape = equation_.SizesOf(equation_.output);
    const Shape& labels = output_.labels();
    const Shape extent = equation_.SizesOf(labels);
    const Layout source = {0, term.layout.StridesOf(labels)};
    if (extent.num_elements() == shape.num_elements()) {
      return BoxOf(term.tensor, source, extent, pool_).Reshaped(shape);
    }
    // A label that the output has twice fills only its diagonal.
    Tensor output = Tensor::ZerosIn(term.tensor.memory(), type_, shape);
    CopyBox(extent, term.tensor, source, output, {0, output_.StridesOf(labels)}, pool_);
    return output;
  }

  // Sums over the labels that neither the output nor `other` has, as a product with ones.
  StatusOr<Term> SumUnshared(const Term& term, const LabelStrides& other) const {
    const auto is_shared = [&](int64_t label) { return output_.Has(label) || other.Has(label); };
    const Shape summed = Unique(term.layout.labels(), std::not_fn(is_shared));
    if (summed.empty()) return term;
    Tensor ones(DType::kUInt8, equation_.SizesOf(summed));
    std::ranges::fill(ones.flat<uint8_t>(), 1);
    return Contract(term,
                    {Converted(ones, type_).MovedTo(term.tensor.memory()), DenseLayout(summed)},
                    Unique(term.layout.labels(), is_shared));
  }

  std::optional<MatrixLayout> AsMatrices(const LabelStrides& layout, const Shape& batch,
                                         const Shape& rows, const Shape& columns) const {
    const auto row_stride = layout.MergedStride(rows, equation_.sizes);
    const auto column_stride = layout.MergedStride(columns, equation_.sizes);
    if (!row_stride || !column_stride) return std::nullopt;
    return MatrixLayout{layout.StridesOf(batch), *row_stride, *column_stride};
  }

  // Multiplies, and sums over what is not `kept`, which both must have. The result's axes are in
  // the order of `kept` if a product can write them so.
  StatusOr<Term> Contract(Term left, Term right, const Shape& kept) const {
    const auto in_left = [&](int64_t label) { return left.layout.Has(label); };
    const auto in_right = [&](int64_t label) { return right.layout.Has(label); };
    const Shape batch =
        Unique(kept, [&](int64_t label) { return in_left(label) && in_right(label); });
    const Shape rows = Unique(kept, std::not_fn(in_right));
    const Shape columns = Unique(kept, std::not_fn(in_left));
    const Shape depth =
        Unique(left.layout.labels(), [&](int64_t label) { return !Contains(kept, label); });

    // Rearranges the term if it must.
    const auto matrices = [&](Term& term, const Shape& down, const Shape& across) {
      if (auto layout = AsMatrices(term.layout, batch, down, across)) return *layout;
      term = Rearranged(term, Joined(batch, down, across));
      return AsMatrices(term.layout, batch, down, across).value_or(MatrixLayout());
    };
    const auto in_place = AsMatrices(DenseLayout(kept), batch, rows, columns);
    const Shape order =
        in_place && in_place->column_stride == 1 ? kept : Joined(batch, rows, columns);
    Term result = {Tensor(), DenseLayout(order)};
    const BatchProduct product = {.batch = equation_.SizesOf(batch),
                                  .rows = equation_.SizesOf(rows).num_elements(),
                                  .depth = equation_.SizesOf(depth).num_elements(),
                                  .columns = equation_.SizesOf(columns).num_elements(),
                                  .left = matrices(left, rows, depth),
                                  .right = matrices(right, depth, columns),
                                  .output = matrices(result, rows, columns)};
    RN_ASSIGN_OR_RETURN(result.tensor, multiply_(product, left.tensor, right.tensor, type_,
                                                 equation_.SizesOf(order), pool_));
    return result;
  }

  const LabeledEquation& equation_;
  DType type_;
  BatchMultiplier multiply_;
  ThreadPool& pool_;
  LabelStrides output_;
};

StatusOr<EinsumEquation> ReadEquation(const AttrMap& attrs) {
  return EinsumEquation::Parse(attrs["equation"].AsString(), static_cast<int>(attrs["N"].AsInt()));
}

class Einsum : public Kernel {
 public:
  explicit Einsum(BatchMultiplier multiply) : multiply_(multiply) {}

  Status Init(const KernelSetup& setup) override {
    RN_ASSIGN_OR_RETURN(equation_, ReadEquation(setup.attrs));
    return OkStatus();
  }

  Status Run(KernelContext& context) const override {
    const int count = context.num_inputs();
    const Tensor& first = context.input(0);
    const Tensor& last = context.input(count - 1);
    const PartialShape shapes[] = {first.shape(), last.shape()};
    RN_ASSIGN_OR_RETURN(const LabeledEquation equation,
                        LabeledEquation::Bind(equation_, std::span(shapes, count)));
    const Shape shape = equation.SizesOf(equation.output);
    RN_RETURN_IF_ERROR(CountElements(shape).status());
    if (first.num_elements() == 0 || last.num_elements() == 0) {
      context.AllocateZeros(0, shape);
      return OkStatus();
    }
    const auto term = [&](int i) {
      const Tensor& input = context.input(i);
      return Term{input, LabelStrides(equation.inputs[i], input.shape(), equation.sizes.rank())};
    };
    const EinsumRun run(equation, first.dtype(), multiply_, context.threads());
    RN_ASSIGN_OR_RETURN(context.output(0), count == 1 ? run.Of(term(0)) : run.Of(term(0), term(1)));
    return OkStatus();
  }

 private:
  BatchMultiplier multiply_;
  EinsumEquation equation_;
};

Status EinsumShape(ShapeContext& context) {
  RN_ASSIGN_OR_RETURN(const EinsumEquation equation, ReadEquation(context.attrs()));
  std::vector<PartialShape> shapes;
  for (const std::string& term : equation.inputs) {
    PartialShape shape = context.input(static_cast<int>(shapes.size()));
    if (!shape.has_rank()) {
      if (Contains(term, kEllipsis) && Contains(equation.output, kEllipsis)) return OkStatus();
      shape =
          PartialShape::OfRank(static_cast<int>(term.size() - std::ranges::count(term, kEllipsis)));
    }
    shapes.push_back(std::move(shape));
  }
  RN_ASSIGN_OR_RETURN(const LabeledEquation labeled, LabeledEquation::Bind(equation, shapes));
  context.set_output(0, labeled.SizesOf(labeled.output));
  return OkStatus();
}

Value ApplyEinsum(const EinsumEquation& equation, const std::vector<Value>& inputs) {
  if (inputs.size() == 1 && equation.inputs[0] == equation.output &&
      Unique(equation.output, [](char) { return true; }) == equation.output) {
    return inputs[0];
  }
  return Apply("Einsum", inputs, {{"equation", equation.ToString()}});
}

// The gradient for one input is the Einsum of the output's gradient and the other input, spread
// over what only this input has, and summed where this input was broadcast.
Value InputGradient(GradientContext& context, const EinsumEquation& equation, int index) {
  const std::string& own = equation.inputs[index];
  EinsumEquation backward = {{equation.output}};
  std::vector<Value> operands = {context.gradient()};
  if (equation.inputs.size() == 2) {
    backward.inputs.push_back(equation.inputs[1 - index]);
    operands.push_back(Conjugate(context.input(1 - index)));
  }
  const std::string others = StrJoin(backward.inputs, "");
  const auto is_shared = [&](char letter) {
    return letter != kEllipsis && Contains(others, letter);
  };
  const std::string ellipsis(Contains(equation.output, kEllipsis) ? 1 : 0, kEllipsis);
  const std::string letters =
      ellipsis + Unique(own, [](char letter) { return letter != kEllipsis; });
  backward.output = ellipsis + Unique(own, is_shared);
  Value gradient = ApplyEinsum(backward, operands);

  if (backward.output != letters || !ellipsis.empty()) {
    const Value like = ApplyEinsum({{own}, letters}, {context.input(index)});
    if (backward.output != letters) {
      gradient =
          ApplyEinsum({{backward.output, letters}, letters}, {gradient, Apply("OnesLike", {like})});
    }
    gradient = SumLike(gradient, like);
  }
  return ApplyEinsum({{letters}, own}, {gradient});
}

void EinsumGradient(GradientContext& context) {
  const StatusOr<EinsumEquation> equation = ReadEquation(context.attrs());
  if (!equation.ok()) {
    context.builder().Fail(equation.status());
    return;
  }
  for (int i = 0; i < context.num_inputs(); ++i) {
    if (context.wants(i)) context.Set(i, InputGradient(context, *equation, i));
  }
}

constexpr OpEntry kOps[] = {
    {.name = "Einsum",
     .inputs = "inputs: N * T",
     .outputs = "output: T",
     .attrs = "equation: string; N: int >= 1; T: type",
     .dtypes = kNumberTypes,
     .shape = EinsumShape,
     .kernel = [] { return MakeEinsumKernel(Multiply); },
     .gradient = EinsumGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace

std::unique_ptr<Kernel> MakeEinsumKernel(BatchMultiplier multiply) {
  return std::make_unique<Einsum>(multiply);
}

}  // namespace runnel
