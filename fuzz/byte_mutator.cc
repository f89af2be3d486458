// Changes bytes, and protocol buffers of any type.
#include "fuzz/byte_mutator.h"

#include <string_view>
#include <vector>

#include "core/formats/wire.h"

// libFuzzer's own mutations, which learn from the comparisons that the library makes. The seeded
// test has none.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

namespace runnel::fuzz {
namespace {

constexpr size_t kMaxGrowth = 64;
constexpr int kMaxDepth = 12;

// Empty if `message` is not one.
std::vector<wire::Field> Fields(std::string_view message) {
  std::vector<wire::Field> fields;
  while (!message.empty()) {
    if (!wire::ReadField(message, fields.emplace_back())) return {};
  }
  return fields;
}

void AppendField(std::string& message, const wire::Field& field) {
  wire::AppendTag(message, field.number, field.type);
  if (field.type == wire::Type::kDelimited) wire::AppendVarint(message, field.bytes.size());
  message += field.bytes;
}

// Some string or message within `message`: most often a name that another field refers to.
std::string_view AnyPart(std::string_view message, Random& random) {
  const std::vector<wire::Field> fields = Fields(message);
  if (fields.empty() || random.OneIn(8)) return message;
  const wire::Field& field = random.Pick(fields);
  return field.type == wire::Type::kDelimited ? AnyPart(field.bytes, random) : message;
}

// Long fields are likelier, as they hold more to change.
size_t PickField(const std::vector<wire::Field>& fields, Random& random) {
  const size_t first = random.Below(fields.size());
  const size_t second = random.Below(fields.size());
  return fields[first].bytes.size() > fields[second].bytes.size() ? first : second;
}

std::string Mutated(std::string_view message, std::string_view root, int depth, Random& random) {
  std::vector<wire::Field> fields = Fields(message);
  std::string value;
  if (fields.empty() || depth == kMaxDepth) {
    if (random.OneIn(2)) return std::string(AnyPart(root, random));
    value = message;
    MutateBytes(value, random);
    return value;
  }
  const auto field = fields.begin() + PickField(fields, random);
  if (random.OneIn(16)) {
    fields.erase(field);
  } else if (random.OneIn(16)) {
    fields.push_back(*field);
  } else if (random.OneIn(32)) {
    field->number = 1 + random.Below(18);
  } else if (random.OneIn(24)) {
    wire::AppendVarint(value, random.Integer());
    fields.push_back({static_cast<uint64_t>(1 + random.Below(8)), wire::Type::kVarint, value});
  } else {
    if (field->type == wire::Type::kDelimited) {
      value = Mutated(field->bytes, root, depth + 1, random);
    } else if (field->type == wire::Type::kVarint) {
      wire::AppendVarint(value, random.OneIn(3) ? random.Below(24) : random.Integer());
    } else if (field->type == wire::Type::kFixed32) {
      wire::AppendFixed(value, static_cast<float>(random.Real()));
    } else {
      wire::AppendFixed(value, random.Real());
    }
    field->bytes = value;
  }
  std::string result;
  for (const wire::Field& kept : fields) AppendField(result, kept);
  return result;
}

}  // namespace

void MutateBytes(std::string& bytes, Random& random) {
  const size_t size = bytes.size();
  if (LLVMFuzzerMutate != nullptr && !random.OneIn(4)) {
    bytes.resize(size + kMaxGrowth);
    bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
    return;
  }
  const size_t at = random.Below(size);
  std::string binary;
  wire::AppendFixed(binary, random.Integer());
  binary.resize(random.OneOf({1, 2, 4, 8}));
  switch (random.Below(5)) {
    case 0:
      bytes.replace(at, 1, 1, static_cast<char>(random.Below(256)));
      break;
    case 1:
      bytes.replace(at, binary.size(), binary);
      break;
    case 2:
      bytes.replace(at, 1, std::to_string(random.Integer()));
      break;
    case 3:
      bytes.erase(at, random.OneIn(4) ? size : binary.size());
      break;
    default:
      bytes.insert(at, bytes.substr(random.Below(size), binary.size() * 4));
  }
}

void MutateMessage(std::string& message, Random& random) {
  if (random.OneIn(8)) {
    MutateBytes(message, random);
  } else {
    message = Mutated(message, message, 0, random);
  }
}

}  // namespace runnel::fuzz
