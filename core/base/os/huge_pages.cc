#include "core/base/os/huge_pages.h"

#include <sys/mman.h>

#include <memory>

namespace runnel {

void AdviseHugePages(void* data, size_t size) {
  constexpr size_t kHugePageSize = size_t{2} << 20;
  if (size >= kHugePageSize && std::align(kHugePageSize, kHugePageSize, data, size) != nullptr) {
    madvise(data, size - size % kHugePageSize, MADV_HUGEPAGE);
  }
}

}  // namespace runnel
