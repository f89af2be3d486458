// The permission to compute float32 layers in a narrower type, and the record of who used it.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/status.h"

namespace runnel {

class Rewriter;
struct Value;

// From the widest to the narrowest. Each permits those before it.
enum class Precision : uint8_t { kFloat32, kBFloat16, kInt8 };

// The names are "float32", "bfloat16" and "int8". Each ends in a null character.
std::string_view NameOf(Precision precision);
// INVALID_ARGUMENT for any other name. The message calls the setting `what`.
StatusOr<Precision> ParsePrecision(std::string_view name, std::string_view what = "precision");

// What the compiler's Rewriter knows besides. Rules use the two functions below.
class PrecisionPermit {
 public:
  virtual Precision permitted_precision() const = 0;
  virtual bool OutlastsRuns(const Value& value) const = 0;

 protected:
  ~PrecisionPermit() = default;
};

// The narrowest type in which a rule's root may compute on float32 tensors. That is the session's
// setting, but kFloat32 in a program that trains. A GPU takes any narrower one to permit TF32.
Precision PermittedPrecision(const Rewriter& rewriter);
// The same for a product with `weights`, which is kFloat32 unless the weights can be converted once
// for all runs.
Precision PermittedPrecision(const Rewriter& rewriter, const Value& weights);

// A kernel calls this on the thread that runs its step, when it computes in a narrower type than
// that of its tensors. Traces then show the step as narrow.
void NoteStepPrecision(Precision precision);
// The narrowest type that was noted on this thread since the last call.
Precision TakeStepPrecision();

}  // namespace runnel
