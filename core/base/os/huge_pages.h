// Huge pages make a large buffer's first touch several times cheaper, and spare the TLB.
#pragma once

#include <cstddef>

namespace runnel {

// Asks for huge pages wherever a whole one fits in the range. The system may ignore that.
void AdviseHugePages(void* data, size_t size);

}  // namespace runnel
