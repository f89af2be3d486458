#include "core/op/cancellation.h"

#include "core/base/os/coarse_clock.h"

namespace runnel {

bool Cancellation::IsLateByCoarseClock() const { return CoarseNow() >= deadline_; }

}  // namespace runnel
