#include "core/base/os/repeated_pages.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

namespace runnel {
namespace {

// A process may have only so many mappings.
constexpr size_t kRepeats = 16;
constexpr size_t kBlockSize = 64 << 10;  // A multiple of every page size.

size_t PartSize(size_t size) { return (size / kRepeats / kBlockSize + 1) * kBlockSize; }

// Returns whether all of `size` bytes were written.
bool WritePattern(int file, std::string_view pattern, size_t size) {
  // Passing this limit would raise a signal.
  if (rlimit limit; getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size) return false;
  std::array<char, 4096> page;
  for (size_t i = 0; i < page.size(); ++i) page[i] = pattern[i % pattern.size()];
  for (size_t done = 0; done < size; done += page.size()) {
    if (write(file, page.data(), page.size()) != std::ssize(page)) return false;
  }
  return true;
}

void* MapRepeatedly(int file, size_t part) {
  void* data = mmap(nullptr, kRepeats * part, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) return nullptr;
  for (size_t i = 0; i < kRepeats; ++i) {
    if (mmap(static_cast<char*>(data) + i * part, part, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED) {
      munmap(data, kRepeats * part);
      return nullptr;
    }
  }
  return data;
}

}  // namespace

void* MapRepeatedPages(std::string_view pattern, size_t size) {
  const int file = memfd_create("runnel constant", MFD_CLOEXEC);
  if (file < 0) return nullptr;
  const size_t part = PartSize(size);
  void* data = WritePattern(file, pattern, part) ? MapRepeatedly(file, part) : nullptr;
  close(file);
  return data;
}

void UnmapRepeatedPages(void* data, size_t size) { munmap(data, kRepeats * PartSize(size)); }

}  // namespace runnel
