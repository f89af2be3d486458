// Upsampling and a pointwise convolution commute, and there are fewer pixels before the upsampling.
// Decoders and feature pyramids have the two, mostly with a concatenation between them.
#include <algorithm>
#include <optional>
#include <vector>

#include "core/op/rewrite.h"

namespace runnel {
namespace {

// An image that is `op` of a source with fewer pixels.
struct Upsampling {
  Value source;
  std::string_view op;
  AttrMap attrs;
};

bool HasKnownImages(Value images) {
  const PartialShape shape = images.shape();
  return shape.rank() == 4 && shape.dim(1) > 0 && shape.dim(2) > 0 && shape.dim(3) > 0;
}

// Undoes a Tile that repeats each pixel or each row, in a height and width of `channels`.
bool UndoRepeat(const MatchedOp& tile, int64_t channels, int64_t& height, int64_t& width) {
  const std::optional<Tensor> given = tile.inputs[1].constant();
  const PartialShape shape = tile.inputs[0].shape();
  if (!given || given->rank() != 1 || given->dim(0) != shape.rank()) return false;
  const Shape multiples = IntsAsShape(*given);
  if (std::ranges::count(multiples, 1) != multiples.rank() - 1) return false;
  const auto axis = static_cast<int>(std::ranges::max_element(multiples) - multiples.begin());
  const int64_t repeated = PartialShape(shape.dims().Slice(axis + 1)).num_elements();
  if (shape.dim(axis) != 1 || multiples[axis] < 2 ||
      (repeated != channels && repeated != width * channels)) {
    return false;
  }
  int64_t& side = repeated == channels ? width : height;
  if (side % multiples[axis] != 0) return false;
  side /= multiples[axis];
  return true;
}

// Keras spells the nearest pixel with tf.repeat, which is a Tile between changes of shape.
std::optional<Upsampling> MatchRepeats(Rewriter& rewriter, Value images) {
  constexpr int kMaxSteps = 8;
  constexpr int64_t kMaxSide = 1 << 16;  // Beyond it, a resize might round to the wrong pixel.
  const int64_t channels = images.shape().dim(3);
  int64_t height = images.shape().dim(1);
  int64_t width = images.shape().dim(2);
  if (std::max(height, width) > kMaxSide) return std::nullopt;
  std::optional<Upsampling> found;
  Value value = images;
  for (int step = 0; step < kMaxSteps && rewriter.UseCount(value) == 1; ++step) {
    const MatchedOp producer = rewriter.Producer(value);
    if (!producer || !(producer.op == "Tile" ? UndoRepeat(producer, channels, height, width)
                                             : rewriter.IsSafeReshape(producer))) {
      break;
    }
    value = producer.inputs[0];
    if (HasKnownImages(value) && value.shape().dims().Slice(1) == Shape{height, width, channels}) {
      found = {value, "ResizeNearestNeighbor", {{"half_pixel_centers", true}}};
    }
  }
  return found;
}

// Only one that leaves enough work to spare.
std::optional<Upsampling> MatchUpsampling(Rewriter& rewriter, Value images, int64_t outputs) {
  constexpr int64_t kMinChannels = 64;
  const PartialShape shape = images.shape();
  if (shape.dim(3) < kMinChannels || outputs > 4 * shape.dim(3)) return std::nullopt;
  MatchedOp resize = rewriter.MatchSoleUse(images, "ResizeBilinear");
  if (!resize) resize = rewriter.MatchSoleUse(images, "ResizeNearestNeighbor");
  std::optional<Upsampling> found =
      resize ? Upsampling{resize.inputs[0], resize.op,
                          resize.attrs->Subset({"align_corners", "half_pixel_centers"})}
             : MatchRepeats(rewriter, images);
  const auto pixels = [](Value value) { return value.shape().dims().Product(1, 3); };
  if (!found || found->source.type() != DType::kFloat || !HasKnownImages(found->source) ||
      pixels(found->source) > pixels(images) / 4) {
    return std::nullopt;
  }
  return found;
}

// The parts of a concatenation of channels that cannot fail, or else the images themselves.
std::vector<Value> PartsOf(Rewriter& rewriter, Value images) {
  const MatchedOp concat = rewriter.MatchSoleUse(images, "ConcatV2");
  const std::optional<Tensor> axis = concat ? concat.inputs.back().constant() : std::nullopt;
  if (!axis || axis->rank() != 0 || (IntAt(*axis, 0) != 3 && IntAt(*axis, 0) != -1))
    return {images};
  const std::vector<Value> parts(concat.inputs.begin(), concat.inputs.end() - 1);
  const auto fits = [&](Value part) {
    return HasKnownImages(part) && rewriter.SameSize(part, 0, parts[0], 0) &&
           part.shape().dims().Slice(1, 3) == images.shape().dims().Slice(1, 3);
  };
  return std::ranges::all_of(parts, fits) ? parts : std::vector{images};
}

void ConvolveBeforeUpsampling(Rewriter& rewriter, const MatchedOp& root) {
  const Value images = root.inputs[0];
  const Value filter = root.inputs[1];
  const AttrValue ones = std::vector<int64_t>(4, 1);
  if (images.type() != DType::kFloat || !HasKnownImages(images) || !rewriter.IsInvariant(filter) ||
      root.attr("data_format").AsString() != "NHWC" || root.attr("strides") != ones ||
      root.attr("padding").AsString() == "EXPLICIT") {
    return;
  }
  const int64_t outputs = root.outputs[0].shape().dim(3);
  if (outputs <= 0 || filter.shape() != PartialShape({1, 1, images.shape().dim(3), outputs}))
    return;
  const std::vector<Value> parts = PartsOf(rewriter, images);
  const auto upsampling_of = [&](Value part) { return MatchUpsampling(rewriter, part, outputs); };
  if (std::ranges::none_of(parts, [&](Value part) { return upsampling_of(part).has_value(); }))
    return;

  const auto joined = [&](std::vector<Value> pieces, int axis) {
    if (pieces.size() == 1) return pieces[0];
    pieces.push_back(rewriter.Int(axis));
    return Apply("ConcatV2", pieces);
  };
  const Value size = rewriter.Ints(images.shape().dims().Slice(1, 3));
  Value sum;
  std::vector<Value> other_parts;
  std::vector<Value> other_filters;
  int64_t channel = 0;
  for (const Value part : parts) {
    const int64_t channels = part.shape().dim(3);
    const Value own_filter =
        Apply("Slice", {filter, rewriter.Ints({0, 0, channel, 0}, DType::kInt64),
                        rewriter.Ints({1, 1, channels, outputs}, DType::kInt64)});
    channel += channels;
    if (const std::optional<Upsampling> upsampling = upsampling_of(part)) {
      const Value small = Apply("Conv2D", {upsampling->source, own_filter}, *root.attrs);
      const Value term = Apply(upsampling->op, {small, size}, upsampling->attrs);
      sum = sum ? sum + term : term;
    } else {
      other_parts.push_back(part);
      other_filters.push_back(own_filter);
    }
  }
  if (!other_parts.empty()) {
    sum = sum + Apply("Conv2D", {joined(other_parts, 3), joined(other_filters, 2)}, *root.attrs);
  }
  rewriter.Replace(root.outputs[0], sum);
}

constexpr RewriteEntry kRewrites[] = {
    {"convolve_before_upsampling", RewritePhase::kRecognize, "Conv2D", ConvolveBeforeUpsampling,
     "CPU", -1},
};
RN_REGISTER_REWRITES(kRewrites);

}  // namespace
}  // namespace runnel
