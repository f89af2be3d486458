// Opens shared libraries, and calls the entry points of plug-ins.

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "c/boundary.h"
#include "c/plugins/entry_points.h"
#include "core/base/files.h"
#include "core/base/os/dynamic_library.h"
#include "core/base/os/local_paths.h"
#include "core/formats/graph_proto.h"
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/env.h"
#include "tensorflow/c/kernels.h"

struct TF_Library {
  std::string op_list;
};

namespace runnel::c {
namespace {

// A plug-in finds the C API in the global scope, where a host that opened this library with
// RTLD_LOCAL has not put it. It may also name the companion library, which need not be on any path
// but lies beside this one. If either step fails and matters, opening the plug-in says so.
void OfferSymbols() {
  const char* own_path = MakeOwnSymbolsGlobal();
  if (own_path == nullptr) return;
  const std::optional<std::string> path = RealPath(own_path);
  if (path) PreloadDynamicLibrary(JoinPath(Dirname(*path), "libtensorflow_framework.so.2").c_str());
}

// Libraries are never closed: their code may still be running on threads of their own.
StatusOr<void*> OpenLibrary(const std::string& path) {
  static constinit std::once_flag offered;
  std::call_once(offered, OfferSymbols);
  if (path.empty()) return NotFound("the name of the library is empty");
  void* handle = OpenDynamicLibrary(path.c_str());
  if (handle == nullptr) return NotFound(TakeLoaderError());
  return handle;
}

struct Plugin {
  template <typename Function>
  Function* Find(const char* name) const {
    return reinterpret_cast<Function*>(FindDynamicSymbol(handle, name));
  }

  void* handle = nullptr;
  // Constructors run only once, so what they submit waits here for a load that succeeds.
  Batch from_constructors;
  bool has_run_device_entry_points = false;
  std::string op_list;
};

// Calls init(plugin), which may submit more, and commits it all.
StatusOr<Plugin*> LoadAndInit(const std::string& path, FunctionRef<Status(Plugin&)> init) {
  static auto& plugins = *new std::map<void*, Plugin>;
  Batch batch;
  StatusOr<void*> handle;
  Collect(batch, [&] { handle = OpenLibrary(path); });
  RN_RETURN_IF_ERROR(handle.status());
  Plugin& plugin = plugins.try_emplace(*handle, *handle, std::move(batch)).first->second;

  batch = plugin.from_constructors;
  RN_RETURN_IF_ERROR(batch.first_error);
  Collect(batch, [&] { batch.first_error.Update(init(plugin)); });
  std::vector<const Signature*> ops;
  for (const Registration& registration : batch.registrations) {
    if (registration.op != nullptr) ops.push_back(registration.op);
  }
  RN_RETURN_IF_ERROR(Commit(batch));
  plugin.from_constructors = {};
  plugin.op_list += SerializeOpList(ops);
  return &plugin;
}

// The same, one load at a time. Gives the plug-in's OpList.
StatusOr<std::string> Load(
    std::string_view path, FunctionRef<Status(Plugin&)> init,
    FunctionRef<void(Plugin&)> on_success = [](Plugin& /*plugin*/) {}) {
  static constinit std::recursive_mutex mutex;  // One plug-in may load another.
  const std::scoped_lock lock(mutex);
  const StatusOr<Plugin*> plugin = LoadAndInit(std::string(path), init);
  RN_RETURN_IF_ERROR(WithContext(plugin.status(), "cannot load the plug-in '", path, "'"));
  on_success(**plugin);
  return (*plugin)->op_list;
}

Status RunDeviceEntryPoints(const Plugin& plugin) {
  if (plugin.has_run_device_entry_points) return OkStatus();
  if (auto* init = plugin.Find<decltype(SE_InitPlugin)>("SE_InitPlugin")) {
    RN_ASSIGN_OR_RETURN(Registration devices, InitDevices(init));
    RN_RETURN_IF_ERROR(Submit(std::move(devices)));
  }
  if (auto* init = plugin.Find<decltype(TF_InitGraph)>("TF_InitGraph")) {
    RN_ASSIGN_OR_RETURN(Registration optimizer, InitOptimizer(init));
    RN_RETURN_IF_ERROR(Submit(std::move(optimizer)));
  }
  if (auto* init = plugin.Find<decltype(TF_InitKernel)>("TF_InitKernel")) init();
  return OkStatus();
}

Status RunFileSystemEntryPoint(const Plugin& plugin) {
  auto* init = plugin.Find<decltype(TF_InitPlugin)>("TF_InitPlugin");
  if (init == nullptr) return NotFound("it does not define TF_InitPlugin");
  RN_ASSIGN_OR_RETURN(std::vector<Registration> file_systems, InitFileSystems(init));
  for (Registration& file_system : file_systems) RN_RETURN_IF_ERROR(Submit(std::move(file_system)));
  return OkStatus();
}

StatusOr<TF_Library*> NewHandle(StatusOr<std::string> op_list) {
  RN_RETURN_IF_ERROR(op_list.status());
  return new TF_Library{*std::move(op_list)};
}

}  // namespace

extern "C" {

TF_Library* TF_LoadLibrary(const char* library_filename, TF_Status* status) {
  return GuardOrNull<TF_Library>(status, [&] {
    return NewHandle(Load(Text(library_filename, "library_filename"),
                          [](Plugin& /*plugin*/) { return OkStatus(); }));
  });
}

TF_Library* TF_LoadPluggableDeviceLibrary(const char* library_filename, TF_Status* status) {
  return GuardOrNull<TF_Library>(status, [&] {
    return NewHandle(Load(
        Text(library_filename, "library_filename"),
        [](Plugin& plugin) { return RunDeviceEntryPoints(plugin); },
        [](Plugin& plugin) { plugin.has_run_device_entry_points = true; }));
  });
}

void TF_RegisterFilesystemPlugin(const char* plugin_filename, TF_Status* status) {
  Guard(status, [&] {
    return Load(Text(plugin_filename, "plugin_filename"),
                [](Plugin& plugin) { return RunFileSystemEntryPoint(plugin); })
        .status();
  });
}

TF_Buffer TF_GetOpList(TF_Library* lib_handle) {
  if (lib_handle == nullptr) return {};
  return {.data = lib_handle->op_list.data(), .length = lib_handle->op_list.size()};
}

void TF_DeleteLibraryHandle(TF_Library* lib_handle) { delete lib_handle; }
void TF_DeletePluggableDeviceLibraryHandle(TF_Library* lib_handle) { delete lib_handle; }

void* TF_LoadSharedLibrary(const char* library_filename, TF_Status* status) {
  return GuardOrNull<void>(
      status, [&] { return OpenLibrary(std::string(Text(library_filename, "library_filename"))); });
}

void* TF_GetSymbolFromLibrary(void* handle, const char* symbol_name, TF_Status* status) {
  return GuardOrNull<void>(status, [&]() -> StatusOr<void*> {
    if (handle == nullptr) ThrowNull("handle");
    void* symbol = FindDynamicSymbol(handle, Text(symbol_name, "symbol_name").data());
    if (symbol == nullptr) return NotFound("the library does not define '", symbol_name, "'");
    return symbol;
  });
}

}  // extern "C"
}  // namespace runnel::c
