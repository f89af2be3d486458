// Reads the simulated library's counters, and traces.
#include "kernels/gpu/simulated/fixture.h"

#include <dlfcn.h>

#include <cstring>
#include <stdexcept>

namespace runnel::client {

RN_SimulatedCounters Counters() {
  void* read = dlsym(RTLD_DEFAULT, "RN_ReadSimulatedCounters");
  if (read == nullptr) throw std::runtime_error("these tests need the simulated library");
  RN_SimulatedCounters counters = {};
  reinterpret_cast<decltype(&RN_ReadSimulatedCounters)>(read)(&counters);
  return counters;
}

std::string Bus::TakeCopies() {
  const RN_SimulatedCounters before = std::exchange(last_, Counters());
  return std::to_string(last_.uploads - before.uploads) + " up, " +
         std::to_string(last_.downloads - before.downloads) + " down";
}

TF_Output Placement::OpOn(const char* device, const char* type, const Outputs& inputs,
                          const char* name, const char* colocated_with) {
  TF_OperationDescription* description = graph_.Describe(type, inputs, name);
  TF_SetDevice(description, device);
  if (colocated_with != nullptr) TF_ColocateWith(description, graph_.Find(colocated_with).oper);
  return Graph::Finish(description);
}

std::string Placement::DeviceOf(const char* node, Session& session, const Session::Feeds& feeds,
                                const Outputs& fetches) {
  const Buffer metadata;
  session.Run(feeds, fetches, {}, Buffer(Proto("RunOptions", "trace_level: FULL_TRACE")), metadata);
  if (TF_GetCode(session.status) != TF_OK) return TF_Message(session.status);
  const std::string text = metadata.Text("RunMetadata");
  // A copy has the name of the node that it serves.
  const std::string label = std::string("\"") + node + " = ";
  size_t step = text.find(label);
  while (step != std::string::npos && text.compare(step + label.size(), 9, "_Transfer") == 0) {
    step = text.find(label, step + 1);
  }
  if (step == std::string::npos) return "nowhere";
  return text.substr(text.rfind("/device:", step) + std::strlen("/device:"), 5);
}

}  // namespace runnel::client
