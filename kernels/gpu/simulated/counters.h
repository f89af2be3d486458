// What the simulated build of the library exports for tests, besides the C API.
#pragma once

#include <cstdint>

extern "C" {

// Totals over all simulated devices, since the library was loaded.
struct RN_SimulatedCounters {
  int64_t uploads;
  int64_t uploaded_bytes;
  int64_t downloads;
  int64_t downloaded_bytes;
  int64_t launches;  // Not counting those within a replay.
  int64_t replays;
  int64_t bytes_in_use;  // At present.
};

void RN_ReadSimulatedCounters(RN_SimulatedCounters* counters);

}  // extern "C"
