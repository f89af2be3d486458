// Makes and changes shapes, tensors and attrs.
#include "fuzz/value_mutator.h"

#include <algorithm>
#include <cstring>

#include "core/tensor/tstring.h"
#include "fuzz/byte_mutator.h"

namespace runnel::fuzz {
namespace {

constexpr int64_t kMaxElements = 1500;

Shape Affordable(Shape shape, Random& random) {
  if (shape.num_elements() > kMaxElements) {
    // An empty tensor keeps its other dimensions, however large.
    random.Pick(shape) = 0;
  }
  return CountElements(shape).ok() ? shape : Shape{0};
}

Shape MutatedShape(Shape shape, Random& random) {
  if (random.OneIn(6)) return RandomShape(random);
  if (shape.empty() || random.OneIn(6)) {
    shape.insert(random.Below(shape.rank() + 1), random.OneIn(2) ? 1 : RandomDim(random));
  } else if (random.OneIn(5)) {
    shape.erase(random.Below(shape.rank()));
  } else {
    random.Pick(shape) = RandomDim(random);
  }
  return shape;
}

PartialShape MutatedPartialShape(const PartialShape& shape, Random& random) {
  if (random.OneIn(6)) return {};
  Shape dims = MutatedShape(shape.dims(), random);
  if (!dims.empty() && random.OneIn(3)) random.Pick(dims) = kUnknownDim;
  return dims;
}

std::string MutatedText(std::string text, Random& random) {
  if (text.empty() || random.OneIn(12)) {
    return random.OneOf(
        {"", "a", "1", "a b,c", "é\xff", "UTF-8", "SAME", "NCHW", "ab,bc->ac", "%"});
  }
  (random.OneIn(4) ? MutateMessage : MutateBytes)(text, random);
  return text;
}

// A tame value is a likely size, index or axis.
void SetElement(Tensor& tensor, int64_t index, bool is_tame, Random& random) {
  const DType type = tensor.dtype();
  if (type == DType::kString) {
    TString& element = tensor.flat<TString>()[index];
    element = MutatedText(std::string(std::string_view(element)), random);
  } else if ((kFloatTypes | kComplexTypes).contains(type)) {
    const double value = is_tame ? static_cast<double>(random.Below(9)) / 4 : random.Real();
    CopyElements(Converted(Tensor::Scalar(value), type), 0, tensor, index, 1);
  } else if (IsPlain(type)) {
    int64_t value = is_tame ? random.Below(4) : random.Integer();
    if (type == DType::kBool) value &= 1;
    std::memcpy(tensor.bytes() + index * ElementSize(type), &value, ElementSize(type));
  }
}

// Changes the length, one item, or all items alike.
template <typename T, typename Change>
AttrValue MutatedList(std::vector<T> items, Random& random, const Change& change) {
  if (items.empty()) {
    for (int i = random.OneOf({0, 1, 1, 2, 4, 4, 5}); i > 0; --i) items.push_back(change(T()));
  } else if (random.OneIn(8)) {
    items.resize(random.Below(items.size() + 2), T(items.back()));
  } else if (random.OneIn(6)) {
    const size_t margin = items.size() >= 4 ? 1 : 0;  // Windows span neither batch nor channels.
    const T value = change(items[0]);
    for (size_t i = margin; i + margin < items.size(); ++i) items[i] = value;
  } else {
    const size_t index = random.Below(items.size());
    items[index] = change(items[index]);
  }
  return items;
}

}  // namespace

int64_t RandomDim(Random& random) {
  if (random.OneIn(8)) return random.Huge();
  if (random.OneIn(6)) return random.OneOf({7, 8, 9, 16, 17, 33, 65, 130});
  return random.Below(5);
}

Shape RandomShape(Random& random) {
  Shape shape;
  for (int rank = random.OneOf({0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 4, 5, 9}); rank > 0; --rank) {
    shape.push_back(random.OneIn(4) ? RandomDim(random) : 1 + random.Below(3));
  }
  return shape;
}

DType RandomType(DTypeSet allowed, Random& random) {
  if (allowed.empty() && random.OneIn(2)) return random.OneOf({DType::kFloat, DType::kString});
  while (true) {
    const auto type = static_cast<DType>(1 + random.Below(kNumDTypes - 1));
    if (allowed.empty() || allowed.contains(type)) return type;
  }
}

Tensor RandomTensor(DType type, const Shape& shape, Random& random) {
  Tensor tensor(type, Affordable(shape, random));
  const bool is_tame = !random.OneIn(4);
  for (int64_t i = 0; i < tensor.num_elements(); ++i) SetElement(tensor, i, is_tame, random);
  return tensor;
}

Tensor Resized(const Tensor& tensor, Shape shape, Random& random) {
  if (tensor.num_elements() == 0) return RandomTensor(tensor.dtype(), shape, random);
  Tensor resized(tensor.dtype(), Affordable(std::move(shape), random));
  for (int64_t i = 0; i < resized.num_elements(); ++i) {
    CopyElements(tensor, i % tensor.num_elements(), resized, i, 1);
  }
  return resized;
}

Tensor MutatedTensor(const Tensor& tensor, Random& random) {
  if (tensor.num_elements() == 0 || random.OneIn(3)) {
    return Resized(tensor, MutatedShape(tensor.shape(), random), random);
  }
  Tensor copy = tensor.Clone();
  const int64_t index = random.Below(copy.num_elements());
  SetElement(copy, index, /*is_tame=*/false, random);
  return random.OneIn(8) ? Resized(copy.View(index, {}), copy.shape(), random) : copy;
}

AttrValue MutatedAttr(const AttrSpec& spec, const AttrValue& current, Random& random) {
  const auto mutated = [&](const auto& one, const auto& list, const auto& change) -> AttrValue {
    return spec.is_list ? MutatedList(list, random, change) : AttrValue(change(one));
  };
  switch (spec.kind) {
    case AttrKind::kString:
      return mutated(current.AsString(), current.AsStrings(), [&](const std::string& text) {
        return spec.allowed_strings.empty() ? MutatedText(text, random)
                                            : random.Pick(spec.allowed_strings);
      });
    case AttrKind::kInt:
      return mutated(current.AsInt(), current.AsInts(), [&](int64_t) {
        return current.kind() == AttrKind::kNone ? random.OneOf<int64_t>({1, 1, 1, 2, 3})
                                                 : random.Integer();
      });
    case AttrKind::kFloat:
      return mutated(current.AsFloat(), current.AsFloats(),
                     [&](float) { return static_cast<float>(random.Real()); });
    case AttrKind::kBool:
      return mutated(current.AsBool(), current.AsBools(), [](bool value) { return !value; });
    case AttrKind::kType:
      return mutated(current.AsType(), current.AsTypes(),
                     [&](DType) { return RandomType(spec.allowed_types, random); });
    case AttrKind::kShape:
      return mutated(current.AsShape(), current.AsShapes(),
                     [&](const PartialShape& shape) { return MutatedPartialShape(shape, random); });
    case AttrKind::kTensor:
      return mutated(current.AsTensor(), current.AsTensors(), [&](const Tensor& tensor) {
        return tensor.has_value() ? MutatedTensor(tensor, random) : Tensor::Scalar(1.0F);
      });
    default:
      if (current.kind() != AttrKind::kNone) return current;
      return spec.is_list ? AttrValue::EmptyList(spec.kind) : FunctionValue{"body"};
  }
}

}  // namespace runnel::fuzz
