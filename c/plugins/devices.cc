// A plug-in's platform and stream executor as Devices.
#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "c/plugins/callbacks.h"
#include "c/plugins/entry_points.h"
#include "core/op/device.h"

namespace runnel::c {
namespace {

// What all of a plug-in's devices share.
struct Platform {
  Platform() = default;
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  ~Platform() {
    if (has_executor) functions->destroy_stream_executor(&description.fields, &executor.fields);
    if (has_device_functions && functions->destroy_device_fns != nullptr)
      functions->destroy_device_fns(&description.fields, &device_functions.fields);
    if (params->destroy_platform_fns != nullptr) params->destroy_platform_fns(&functions.fields);
    if (params->destroy_platform != nullptr) params->destroy_platform(&description.fields);
  }

  Fillable<SE_PlatformRegistrationParams> params{SE_PLATFORM_REGISTRATION_PARAMS_STRUCT_SIZE};
  Fillable<SP_Platform> description{SP_PLATFORM_STRUCT_SIZE};
  Fillable<SP_PlatformFns> functions{SP_PLATFORM_FNS_STRUCT_SIZE};
  Fillable<SP_DeviceFns> device_functions{SP_DEVICE_FNS_STRUCT_SIZE};
  Fillable<SP_StreamExecutor> executor{SP_STREAMEXECUTOR_STRUCT_SIZE};
  bool has_device_functions = false;
  bool has_executor = false;
  std::string type;
};

bool IsDeviceType(std::string_view text) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  return !text.empty() && is_letter(text[0]) && std::ranges::all_of(text, [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_';
  });
}

Status Describe(Platform& platform, decltype(SE_InitPlugin)* init) {
  SE_PlatformRegistrationParams& params = platform.params.fields;
  params.major_version = SE_MAJOR;
  params.minor_version = SE_MINOR;
  params.patch_version = SE_PATCH;
  params.platform = &platform.description.fields;
  params.platform_fns = &platform.functions.fields;
  Status status = CallWithStatus(init, &params);
  status.Update(CheckMajorVersion("device", params.major_version, SE_MAJOR));
  status.Update(platform.params.Accept("SE_PlatformRegistrationParams"));
  if (!status.ok()) {
    params = {};  // None of it can be trusted, not even to clean up.
    return status;
  }
  RN_RETURN_IF_ERROR(platform.description.Accept("SP_Platform"));
  RN_RETURN_IF_ERROR(platform.functions.Accept("SP_PlatformFns"));
  RN_RETURN_IF_ERROR(CheckFieldsAreSet("SE_PlatformRegistrationParams",
                                       {RN_REQUIRED_FIELD(params, destroy_platform),
                                        RN_REQUIRED_FIELD(params, destroy_platform_fns)}));
  const SP_Platform& description = platform.description.fields;
  RN_RETURN_IF_ERROR(CheckFieldsAreSet(
      "SP_Platform", {RN_REQUIRED_FIELD(description, name), RN_REQUIRED_FIELD(description, type)}));
  platform.type = description.type;
  if (!IsDeviceType(platform.type) || platform.type == "CPU" || platform.type == "DEFAULT")
    return FailedPrecondition("'", platform.type, "' cannot be the type of a plug-in's devices");
  const SP_PlatformFns& functions = platform.functions.fields;
  return CheckFieldsAreSet(
      "SP_PlatformFns",
      {RN_REQUIRED_FIELD(functions, get_device_count), RN_REQUIRED_FIELD(functions, create_device),
       RN_REQUIRED_FIELD(functions, destroy_device),
       RN_REQUIRED_FIELD(functions, create_stream_executor),
       RN_REQUIRED_FIELD(functions, destroy_stream_executor)});
}

Status CreateExecutor(Platform& platform) {
  const SP_Platform* description = &platform.description.fields;
  if (platform.functions->create_device_fns != nullptr) {
    Fillable<SE_CreateDeviceFnsParams> params(SE_CREATE_DEVICE_FNS_PARAMS_STRUCT_SIZE);
    params->device_fns = &platform.device_functions.fields;
    RN_RETURN_IF_ERROR(
        CallWithStatus(platform.functions->create_device_fns, description, &params.fields));
    platform.has_device_functions = true;
  }
  Fillable<SE_CreateStreamExecutorParams> params(SE_CREATE_STREAM_EXECUTOR_PARAMS_STRUCT_SIZE);
  params->stream_executor = &platform.executor.fields;
  RN_RETURN_IF_ERROR(
      CallWithStatus(platform.functions->create_stream_executor, description, &params.fields));
  platform.has_executor = true;
  RN_RETURN_IF_ERROR(platform.executor.Accept("SP_StreamExecutor"));

  const SP_StreamExecutor& executor = platform.executor.fields;
  RN_RETURN_IF_ERROR(CheckFieldsAreSet(
      "SP_StreamExecutor",
      {RN_REQUIRED_FIELD(executor, allocate), RN_REQUIRED_FIELD(executor, deallocate),
       RN_REQUIRED_FIELD(executor, create_stream), RN_REQUIRED_FIELD(executor, destroy_stream),
       RN_REQUIRED_FIELD(executor, get_stream_status), RN_REQUIRED_FIELD(executor, memcpy_dtoh),
       RN_REQUIRED_FIELD(executor, memcpy_htod), RN_REQUIRED_FIELD(executor, memcpy_dtod),
       RN_REQUIRED_FIELD(executor, mem_zero)}));
  if (executor.block_host_until_done != nullptr) return OkStatus();
  return CheckFieldsAreSet("SP_StreamExecutor", {RN_REQUIRED_FIELD(executor, create_event),
                                                 RN_REQUIRED_FIELD(executor, record_event),
                                                 RN_REQUIRED_FIELD(executor, block_host_for_event),
                                                 RN_REQUIRED_FIELD(executor, destroy_event)});
}

SP_DeviceMemoryBase Range(const void* data, size_t size) {
  return {.struct_size = SP_DEVICE_MEMORY_BASE_STRUCT_SIZE,
          .opaque = const_cast<void*>(data),
          .size = size};
}

class PluginDevice final : public Device {
 public:
  explicit PluginDevice(std::shared_ptr<const Platform> platform)
      : platform_(std::move(platform)), executor_(platform_->executor.fields) {}

  // Only after a failed load, when nothing has been allocated.
  ~PluginDevice() override {
    if (has_stream_) executor_.destroy_stream(device(), stream_);
    if (exists_)
      platform_->functions->destroy_device(&platform_->description.fields, &device_.fields);
  }

  Status Init(int ordinal) {
    Fillable<SE_CreateDeviceParams> params(SE_CREATE_DEVICE_PARAMS_STRUCT_SIZE);
    params->ordinal = ordinal;
    params->device = &device_.fields;
    RN_RETURN_IF_ERROR(CallWithStatus(platform_->functions->create_device,
                                      &platform_->description.fields, &params.fields));
    exists_ = true;
    RN_RETURN_IF_ERROR(device_.Accept("SP_Device"));
    RN_RETURN_IF_ERROR(CallWithStatus(executor_.create_stream, device(), &stream_));
    has_stream_ = true;
    return OkStatus();
  }

  std::string_view type() const override { return platform_->type; }
  bool is_plug_in() const override { return true; }
  void* stream() override { return stream_; }

  int64_t memory_bytes() const override {
    int64_t free = 0;
    int64_t total = 0;
    const bool knows = executor_.device_memory_usage != nullptr &&
                       executor_.device_memory_usage(device(), &free, &total) != 0;
    return knows ? total : 0;
  }

  Status Synchronize() override {
    RN_RETURN_IF_ERROR(executor_.block_host_until_done != nullptr
                           ? CallWithStatus(executor_.block_host_until_done, device(), stream_)
                           : WaitForEvent());
    return CallWithStatus(executor_.get_stream_status, device(), stream_);
  }

  // Freed blocks are kept, since the stream may still use them. That is no obstacle to their next
  // user, whose work comes later in the same stream.
  StatusOr<void*> Allocate(size_t size) override {
    std::unique_lock lock(mutex_);
    const auto fitting = free_blocks_.lower_bound(size);
    if (fitting != free_blocks_.end() && fitting->first / 2 <= size) {
      free_bytes_ -= fitting->first;
      auto node = free_blocks_.extract(fitting);
      Block& block = blocks_.at(node.mapped());
      block.free_list_node = std::move(node);
      return block.free_list_node.mapped();
    }
    if (free_bytes_ > std::max(kMinFreeBytes, total_bytes_ / 2))
      RN_RETURN_IF_ERROR(ReleaseFreeBlocks(lock));
    if (void* data = NewBlock(size)) return data;
    RN_RETURN_IF_ERROR(ReleaseFreeBlocks(lock));
    if (void* data = NewBlock(size)) return data;
    return ResourceExhausted("the ", type(), " device has no room for ", size, " more bytes, with ",
                             total_bytes_, " in use");
  }

  void Free(void* data, size_t /*size*/) noexcept override {
    const std::scoped_lock lock(mutex_);
    free_bytes_ += free_blocks_.insert(std::move(blocks_.find(data)->second.free_list_node))->first;
  }

  Status CopyFromHost(const void* from, void* to, size_t size) override {
    SP_DeviceMemoryBase range = Range(to, size);
    RN_RETURN_IF_ERROR(
        CallWithStatus(executor_.memcpy_htod, device(), stream_, &range, from, size));
    return Synchronize();
  }

  Status CopyToHost(const void* from, void* to, size_t size) override {
    const SP_DeviceMemoryBase range = Range(from, size);
    RN_RETURN_IF_ERROR(CallWithStatus(executor_.memcpy_dtoh, device(), stream_, to, &range, size));
    return Synchronize();
  }

  Status CopyWithin(const void* from, void* to, size_t size) override {
    const SP_DeviceMemoryBase source = Range(from, size);
    SP_DeviceMemoryBase destination = Range(to, size);
    return CallWithStatus(executor_.memcpy_dtod, device(), stream_, &destination, &source, size);
  }

  Status Zero(void* data, size_t size) override {
    SP_DeviceMemoryBase range = Range(data, size);
    return CallWithStatus(executor_.mem_zero, device(), stream_, &range, size);
  }

 private:
  static constexpr size_t kMinFreeBytes = size_t{64} << 20;

  using FreeBlocks = std::multimap<size_t, void*>;
  struct Block {
    SP_DeviceMemoryBase memory;
    FreeBlocks::node_type free_list_node;  // Held while in use, so that freeing cannot fail.
  };

  const SP_Device* device() const { return &device_.fields; }

  Status WaitForEvent() {
    SP_Event event = nullptr;
    RN_RETURN_IF_ERROR(CallWithStatus(executor_.create_event, device(), &event));
    Status status = CallWithStatus(executor_.record_event, device(), stream_, event);
    if (status.ok()) status = CallWithStatus(executor_.block_host_for_event, device(), event);
    executor_.destroy_event(device(), event);
    return status;
  }

  // Null if there is no room. The plug-in promises no alignment.
  void* NewBlock(size_t size) {
    Fillable<SP_DeviceMemoryBase> memory(SP_DEVICE_MEMORY_BASE_STRUCT_SIZE);
    executor_.allocate(device(), size + kBufferAlignment, /*memory_space=*/0, &memory.fields);
    if (memory->opaque == nullptr) return nullptr;
    void* data = static_cast<char*>(memory->opaque) +
                 -reinterpret_cast<uintptr_t>(memory->opaque) % kBufferAlignment;
    blocks_[data] = {memory.fields, free_blocks_.extract(free_blocks_.emplace(size, data))};
    total_bytes_ += size;
    return data;
  }

  // Waits without the lock, because work in the stream may free tensors.
  Status ReleaseFreeBlocks(std::unique_lock<std::mutex>& lock) {
    FreeBlocks released = std::exchange(free_blocks_, {});
    const size_t bytes = std::exchange(free_bytes_, 0);
    lock.unlock();
    Status waited = CatchExceptions([&] { return Synchronize(); });
    lock.lock();
    if (!waited.ok()) {
      free_blocks_.merge(released);
      free_bytes_ += bytes;
      return waited;
    }
    for (const auto& [size, data] : released)
      executor_.deallocate(device(), &blocks_.extract(data).mapped().memory);
    total_bytes_ -= bytes;
    return OkStatus();
  }

  const std::shared_ptr<const Platform> platform_;
  const SP_StreamExecutor& executor_;
  Fillable<SP_Device> device_{SP_DEVICE_STRUCT_SIZE};
  SP_Stream stream_ = nullptr;
  bool exists_ = false;
  bool has_stream_ = false;

  std::mutex mutex_;
  std::unordered_map<void*, Block> blocks_;
  FreeBlocks free_blocks_;
  size_t total_bytes_ = 0;
  size_t free_bytes_ = 0;
};

Status CheckTypeIsFree(const std::string& type) {
  for (const DeviceGroup& group : AllDevices()) {
    if (group.type == type && group.devices[0]->is_plug_in())
      return AlreadyExists("another plug-in has registered devices of the type '", type, "'");
  }
  return OkStatus();
}

}  // namespace

StatusOr<Registration> InitDevices(decltype(SE_InitPlugin)* init) {
  const auto platform = std::make_shared<Platform>();
  RN_RETURN_IF_ERROR(Describe(*platform, init));
  RN_RETURN_IF_ERROR(CheckTypeIsFree(platform->type));
  RN_RETURN_IF_ERROR(CreateExecutor(*platform));
  int count = 0;
  RN_RETURN_IF_ERROR(
      CallWithStatus(platform->functions->get_device_count, &platform->description.fields, &count));
  const auto owners = std::make_shared<std::vector<std::unique_ptr<PluginDevice>>>();
  for (int ordinal = 0; ordinal < count; ++ordinal)
    RN_RETURN_IF_ERROR(
        owners->emplace_back(std::make_unique<PluginDevice>(platform))->Init(ordinal));
  return Registration{.claim = StrCat("the type of device '", platform->type, "'"),
                      .apply = [platform, owners] {
                        std::vector<Device*> devices;
                        for (auto& owner : *owners) devices.push_back(owner.release());
                        RegisterDevices(platform->type, std::move(devices));
                      }};
}

}  // namespace runnel::c
