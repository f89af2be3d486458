// Recognizes the ops of TensorFlow 1 control flow, with their variants for references.
#pragma once

#include <string_view>

namespace runnel {

inline bool IsEnter(std::string_view op) { return op == "Enter" || op == "RefEnter"; }
inline bool IsExit(std::string_view op) { return op == "Exit" || op == "RefExit"; }
inline bool IsMerge(std::string_view op) { return op == "Merge" || op == "RefMerge"; }
inline bool IsSwitch(std::string_view op) { return op == "Switch" || op == "RefSwitch"; }
inline bool IsNextIteration(std::string_view op) {
  return op == "NextIteration" || op == "RefNextIteration";
}

}  // namespace runnel
