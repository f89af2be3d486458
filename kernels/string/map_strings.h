// The loop and the entry of ops that work on each string by itself.
#pragma once

#include <string_view>

#include "core/op/op.h"

namespace runnel {

// Makes output 0, of elements `Out`, by calling `function` on each string of input 0.
template <typename Out, typename Function>
Status MapStrings(KernelContext& context, const Function& function) {
  const Tensor& input = context.input(0);
  Out* out = context.Allocate(0, input.shape()).data<Out>();
  for (const TString& text : input.flat<TString>()) *out++ = function(text.view());
  return OkStatus();
}

constexpr OpEntry StringMapOp(std::string_view name, std::string_view outputs,
                              std::string_view attrs, KernelFactory kernel,
                              std::string_view inputs = "input: string") {
  return {.name = name,
          .inputs = inputs,
          .outputs = outputs,
          .attrs = attrs,
          .shape = UnchangedShape,
          .kernel = kernel,
          .gradient = NoGradient};
}

}  // namespace runnel
