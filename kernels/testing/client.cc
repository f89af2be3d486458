// Reads the few fields of OpDef and KernelList that the tests need.

#include "kernels/testing/client.h"

#include <string_view>

namespace runnel::optest {
namespace {

enum OpDefField { kInputArg = 2, kOutputArg = 3, kAttr = 4, kIsStateful = 17 };
enum ArgDefField { kNumberAttr = 5, kTypeListAttr = 6, kIsRef = 16 };
enum AttrDefField { kAttrName = 1, kAttrType = 2 };
enum KernelListField { kKernel = 1 };
enum KernelDefField { kKernelOp = 1 };

uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const uint8_t byte = bytes.at(0);
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

// The occurrences of a field in a message of varints and strings. A varint's are empty.
std::vector<std::string_view> Field(std::string_view message, uint64_t number) {
  constexpr int kLengthDelimited = 2;
  std::vector<std::string_view> values;
  while (!message.empty()) {
    const uint64_t key = TakeVarint(message);
    const uint64_t varint = TakeVarint(message);
    const size_t size = (key & 7) == kLengthDelimited ? varint : 0;
    if (key >> 3 == number) values.push_back(message.substr(0, size));
    message = message.substr(size);
  }
  return values;
}

bool Has(std::string_view message, uint64_t number) { return !Field(message, number).empty(); }

std::string TakeBytes(TF_Buffer* buffer) {
  std::string bytes(static_cast<const char*>(buffer->data), buffer->length);
  TF_DeleteBuffer(buffer);
  return bytes;
}

}  // namespace

OpSignature SignatureOf(TF_Graph* graph, const std::string& op_type) {
  TF_Buffer* buffer = TF_NewBuffer();
  Checked(TF_GraphGetOpDef, graph, op_type.c_str(), buffer);
  const std::string op_def = TakeBytes(buffer);

  OpSignature signature = {.has_state = Has(op_def, kIsStateful)};
  for (std::string_view input : Field(op_def, kInputArg)) {
    signature.input_is_list.push_back(Has(input, kNumberAttr) || Has(input, kTypeListAttr));
    signature.has_state |= Has(input, kIsRef);
  }
  for (std::string_view output : Field(op_def, kOutputArg)) {
    signature.has_state |= Has(output, kIsRef);
  }
  for (std::string_view attr : Field(op_def, kAttr)) {
    signature.attr_types.emplace(Field(attr, kAttrName).at(0), Field(attr, kAttrType).at(0));
  }
  return signature;
}

std::set<std::string> ImplementedOps() {
  const std::string kernels = TakeBytes(Checked(TF_GetAllRegisteredKernels));
  std::set<std::string> ops;
  for (std::string_view kernel : Field(kernels, kKernel))
    ops.emplace(Field(kernel, kKernelOp).at(0));
  return ops;
}

}  // namespace runnel::optest
