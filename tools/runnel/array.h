// A TF_Tensor whose elements can be read and written whatever their type.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow/c/c_api.h"

namespace runnel::command {

struct ElementType {
  TF_DataType dtype;
  const char* name;  // As in Python: "float32".
  // NumPy's letter for how it is stored: b, i, u, f, c or S; else 'O' for a handle.
  char kind;
};

// Also for a type that has no name.
const ElementType& TypeOf(TF_DataType dtype);
// The type that NumPy means by a letter and a size in bytes, or null.
const ElementType* FindType(char kind, size_t size);

// Holds any element exactly, 64-bit integers too.
struct Number {
  long double real = 0;
  long double imaginary = 0;
};

using Dims = std::vector<int64_t>;

// "float32[?,3]".
std::string Describe(TF_DataType dtype, std::span<const int64_t> dims);
// "[1,0,2]" for the element of that flat index.
std::string PositionOf(int64_t index, const Dims& dims);

class Array {
 public:
  // Of zeros or empty strings.
  Array(TF_DataType dtype, const Dims& dims);
  // Of numbers that stay where they are, for as long as the array holds on to their owner.
  Array(TF_DataType dtype, const Dims& dims, std::string_view bytes, std::shared_ptr<void> owner);
  // Takes over a run's result.
  explicit Array(TF_Tensor* tensor) : tensor_(tensor, TF_DeleteTensor) {}

  TF_Tensor* get() const { return tensor_.get(); }
  const ElementType& type() const { return TypeOf(TF_TensorType(get())); }
  Dims dims() const;
  int64_t size() const { return TF_TensorElementCount(get()); }
  std::span<char> bytes() const;

  Number NumberAt(int64_t index) const;
  // Rounds to a floating-point type. A Failure if the type cannot hold it.
  void Set(int64_t index, Number value);
  std::string_view StringAt(int64_t index) const;
  void Set(int64_t index, std::string_view value);

  // Among number types, as Set does.
  Array As(TF_DataType dtype) const;

 private:
  std::unique_ptr<TF_Tensor, void (*)(TF_Tensor*)> tensor_;
};

// The shortest digits that read back as the same value of that type; "nan", "inf" or "-inf".
std::string NumberText(long double value, TF_DataType dtype);

}  // namespace runnel::command
