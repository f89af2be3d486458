#include "tools/runnel/files.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "tensorflow/c/c_api.h"
#include "tools/runnel/text.h"

namespace runnel::command {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

// The library's memory comes far faster than malloc's, and can become a tensor where it is.
std::shared_ptr<TF_Tensor> AllocateBytes(size_t size) {
  const auto length = static_cast<int64_t>(size);
  TF_Tensor* tensor = TF_AllocateTensor(TF_UINT8, &length, 1, size);
  if (tensor == nullptr) throw std::bad_alloc();
  return {tensor, TF_DeleteTensor};
}

}  // namespace

FileContents ReadFile(const std::string& path) {
  const auto failure = [&] { return Failure("cannot read '", path, "': ", std::strerror(errno)); };
  const File opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  FILE* file = path == "-" ? stdin : opened.get();
  if (file == nullptr) throw failure();
  // A file whose size is known goes into one allocation, with room to see that it ends.
  size_t capacity = 4096;
  if (struct stat status; fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode)) {
    capacity += status.st_size;
  }
  for (FileContents contents;; capacity *= 2) {
    const std::shared_ptr<TF_Tensor> memory = AllocateBytes(capacity);
    auto* data = static_cast<char*>(TF_TensorData(memory.get()));
    size_t size = contents.bytes.copy(data, capacity);
    size += std::fread(data + size, 1, capacity - size, file);
    if (std::ferror(file) != 0) throw failure();
    contents = {{data, size}, memory};
    if (size < capacity) return contents;
  }
}

void WriteFile(const std::string& path, std::string_view contents, std::string_view rest) {
  File file(std::fopen(path.c_str(), "wb"), std::fclose);
  const auto write = [&](std::string_view part) {
    return part.empty() || std::fwrite(part.data(), 1, part.size(), file.get()) == part.size();
  };
  if (file == nullptr || !write(contents) || !write(rest) || std::fclose(file.release()) != 0) {
    throw Failure("cannot write '", path, "': ", std::strerror(errno));
  }
}

}  // namespace runnel::command
