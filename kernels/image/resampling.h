// Resizing of image batches, [batch, height, width, channels], whose shapes have been checked.
#pragma once

#include <cstdint>
#include <vector>

#include "core/base/thread_pool.h"
#include "core/tensor/tensor.h"

namespace runnel {

enum class ResizeMethod { kNearest, kBilinear, kBicubic, kArea };

// How the pixels along one axis of the resized image map to those of the original, which has at
// least one. Positions are computed in float, which decides the pixel that a borderline one picks.
struct ResizeAxis {
  ResizeAxis(int64_t original, int64_t resized, bool align_corners, bool half_pixel_centers);

  // Where a resized pixel lies, counted in original pixels from the center of the first.
  float Position(int64_t pixel) const;
  int64_t Nearest(int64_t pixel) const;
  // The closest pixel that exists to a whole-numbered position.
  int64_t Clamp(float position) const;

  int64_t original;
  int64_t resized;
  bool align_corners;
  bool half_pixel_centers;
  float scale;
};

struct Resize {
  // For any type of number.
  void Nearest(const Tensor& images, Tensor& resized) const;
  // These two read and write float. Bilinear also reads uint8.
  void Bilinear(const Tensor& images, Tensor& resized) const;
  void Filter(ResizeMethod method, const Tensor& images, Tensor& resized) const;
  // Fills the gradient of the originals from that of the resized images. Both are float, or double.
  void Gradient(ResizeMethod method, const Tensor& resized, Tensor& original) const;

  ResizeAxis height;
  ResizeAxis width;
  ThreadPool& threads;
};

}  // namespace runnel
