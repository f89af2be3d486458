// Registers the ops of signatures.txt, which tools/known_ops.py generates.

#include "core/op/registry.h"

namespace runnel {
namespace {

constexpr char kSignatures[] =
#include "kernels/known/signatures.inc"
    ;
RN_REGISTER_KNOWN_OPS(kSignatures);

}  // namespace
}  // namespace runnel
