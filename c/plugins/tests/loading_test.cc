// Plug-ins that are flawed, old or new; and what a graph optimizer is told. They are the examples'
// entry points, with changes.
#include <cstring>
#include <fstream>
#include <functional>

#include "c/plugins/tests/relay.h"
#include "c/plugins/tests/support.h"
#include "tensorflow/c/env.h"

RelayHooks relay_hooks;

namespace runnel::client {
namespace {

template <typename Function>
Function* EntryPoint(const char* example, const char* name) {
  const Status status;
  return reinterpret_cast<Function*>(TF_GetSymbolFromLibrary(
      TF_LoadSharedLibrary(ExamplePath(example).c_str(), status), name, status));
}

bool HasOp(const char* name) {
  const Status status;
  TF_OpIsStateful(name, status);
  return TF_GetCode(status) == TF_OK;
}

int CountDevices() {
  const Graph graph;
  const Session session(graph);
  return TF_DeviceListCount(
      Owned<TF_DeviceList, TF_DeleteDeviceList>(TF_SessionListDevices(session, Status())));
}

// What a test changes after the example has filled it in.
struct Changes {
  void (*platform)(SE_PlatformRegistrationParams&) = nullptr;
  void (*executor)(SP_StreamExecutor&) = nullptr;
  void (*optimizer)(TP_OptimizerRegistrationParams&) = nullptr;
  void (*file_system)(TF_FilesystemPluginOps&) = nullptr;
} changes;

// Each plug-in gets a type of device of its own.
const char* device_type = "";

void InitDevices(SE_PlatformRegistrationParams* params, TF_Status* status) {
  static decltype(SP_PlatformFns::create_stream_executor) create = nullptr;
  EntryPoint<decltype(SE_InitPlugin)>("example_device", "SE_InitPlugin")(params, status);
  params->platform->type = device_type;
  create = params->platform_fns->create_stream_executor;
  params->platform_fns->create_stream_executor =
      [](const SP_Platform* platform, SE_CreateStreamExecutorParams* request, TF_Status* outcome) {
        create(platform, request, outcome);
        if (changes.executor != nullptr) changes.executor(*request->stream_executor);
      };
  if (changes.platform != nullptr) changes.platform(*params);
}

void InitOptimizer(TP_OptimizerRegistrationParams* params, TF_Status* status) {
  EntryPoint<decltype(TF_InitGraph)>("strip_checks_optimizer", "TF_InitGraph")(params, status);
  params->device_type = device_type;
  if (changes.optimizer != nullptr) changes.optimizer(*params);
}

// Two schemes, of which the second is changed.
void InitFileSystems(TF_FilesystemPluginInfo* info) {
  auto* both = static_cast<TF_FilesystemPluginOps*>(malloc(2 * sizeof(TF_FilesystemPluginOps)));
  for (const int i : {0, 1}) {
    EntryPoint<decltype(TF_InitPlugin)>("memory_file_system", "TF_InitPlugin")(info);
    both[i] = *info->ops;
    free(info->ops);
    free(std::exchange(both[i].scheme, strdup((device_type + std::to_string(i)).c_str())));
  }
  changes.file_system(both[1]);
  info->ops = both;
  info->num_schemes = 2;
}

class Loading : public ::testing::Test {
 protected:
  // A copy of the relay is a new library to the loader.
  Loading() {
    const ::testing::TestInfo& test = *::testing::UnitTest::GetInstance()->current_test_info();
    device_type = test.name();
    path_ = ::testing::TempDir() + device_type + " é.so";
    std::ofstream(path_, std::ios::binary)
        << std::ifstream("c/plugins/tests/librelay.so", std::ios::binary).rdbuf();
    relay_hooks = {[] {}, [] {}, InitDevices, InitOptimizer, InitFileSystems};
    changes = {};
  }

  TF_Code Load(Changes wanted = {}) {
    changes = wanted;
    if (changes.file_system != nullptr) {
      TF_RegisterFilesystemPlugin(path_.c_str(), status_);
    } else {
      TF_DeletePluggableDeviceLibraryHandle(TF_LoadPluggableDeviceLibrary(path_.c_str(), status_));
    }
    return TF_GetCode(status_);
  }

  void ExpectRefusal(Changes flaw, const char* cause) {
    EXPECT_EQ(Load(flaw), TF_FAILED_PRECONDITION) << cause;
    EXPECT_THAT(TF_Message(status_), HasSubstr(cause));
    EXPECT_THAT(TF_Message(status_), HasSubstr(path_));
  }

  static std::string Uri(int scheme, const std::string& path) {
    return device_type + std::to_string(scheme) + "://" + path;
  }

  Status status_;
  std::string path_;
};

TEST_F(Loading, NeedsALibraryOfTheRightKind) {
  for (const char* path : {"", "examples/shapes_model/saved_model.pb"}) {
    EXPECT_EQ(TF_LoadLibrary(path, status_), nullptr);
    EXPECT_CODE(status_, TF_NOT_FOUND);
  }
  TF_RegisterFilesystemPlugin(ExamplePath("cube_op").c_str(), status_);
  EXPECT_CODE(status_, TF_NOT_FOUND);
  EXPECT_FALSE(HasOp("Cube"));
  TF_DeleteLibraryHandle(TF_LoadLibrary(ExamplePath("cube_op").c_str(), status_));
  EXPECT_TRUE(HasOp("Cube"));
}

TEST_F(Loading, DropsAllOpsIfOneIsTaken) {
  relay_hooks.construct = [] {
    DefineOp("Innocent", {}, {}, [](void* /*state*/, TF_OpKernelContext* /*context*/) {});
    Register(DescribeOp("Relu", {}, {}));
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(TF_LoadLibrary(path_.c_str(), status_), nullptr);
    EXPECT_CODE(status_, TF_ALREADY_EXISTS);
  }
  EXPECT_FALSE(HasOp("Innocent"));
  Register(DescribeOp("Innocent", {}, {}));
  EXPECT_EQ(Buffer(TF_GetRegisteredKernelsForOp("Innocent", status_)).bytes(), "");
}

TEST_F(Loading, LeavesNothingOfAFlawedPlugin) {
  const int devices = CountDevices();
  relay_hooks.construct = [] { Register(DescribeOp("Patient", {}, {})); };
  ExpectRefusal({.platform = [](auto& params) { params.major_version = 1; }}, "version 1");
  ExpectRefusal({.platform = [](auto& params) { params.platform->struct_size = 0; }},
                "SP_Platform.struct_size");
  ExpectRefusal({.platform = [](auto& params) { params.platform->type = "CPU"; }}, "'CPU'");
  ExpectRefusal({.platform = [](auto& params) { params.platform->type = "a:b"; }}, "'a:b'");
  ExpectRefusal({.platform = [](auto& params) { params.platform_fns->create_device = nullptr; }},
                "create_device");
  ExpectRefusal({.executor = [](auto& executor) { executor.memcpy_dtoh = nullptr; }},
                "memcpy_dtoh");
  ExpectRefusal({.executor = [](auto& executor) { executor.record_event = nullptr; }},
                "record_event");
  ExpectRefusal(
      {.executor =
           [](auto& executor) { executor.struct_size = offsetof(SP_StreamExecutor, mem_zero); }},
      "mem_zero");
  ExpectRefusal({.optimizer = [](auto& params) { params.major_version = 2; }}, "version 2");
  ExpectRefusal({.optimizer = [](auto& params) { params.device_type = nullptr; }}, "device_type");
  ExpectRefusal({.optimizer = [](auto& params) { params.optimizer->optimize_func = nullptr; }},
                "optimize_func");

  static int destroyed = 0;
  relay_hooks.init_kernels = [] {
    Register(TF_NewKernelBuilder("Relu", device_type, nullptr, nullptr, nullptr));
  };
  ExpectRefusal({.platform =
                     [](auto& params) {
                       params.platform_fns->destroy_device = [](const SP_Platform* /*platform*/,
                                                                SP_Device* /*device*/) {
                         ++destroyed;
                       };
                       params.destroy_platform = [](SP_Platform* /*platform*/) { destroyed *= 10; };
                     }},
                "no function");
  EXPECT_EQ(destroyed, 20);
  EXPECT_EQ(CountDevices(), devices);
  EXPECT_FALSE(HasOp("Patient"));

  relay_hooks.init_kernels = [] {};
  EXPECT_EQ(Load({.executor =
                      [](auto& executor) {
                        executor.struct_size += 64;
                        std::memset(&executor + 1, 1, 64);
                      }}),
            TF_OK)
      << TF_Message(status_);
  EXPECT_EQ(CountDevices(), devices + 2);
  EXPECT_TRUE(HasOp("Patient"));
}

TEST_F(Loading, RefusesWhatAnotherPluginHas) {
  static constexpr const char* kType = "EXAMPLE";
  TF_DeleteLibraryHandle(
      TF_LoadPluggableDeviceLibrary(ExamplePath("example_device").c_str(), status_));
  TF_DeleteLibraryHandle(
      TF_LoadPluggableDeviceLibrary(ExamplePath("strip_checks_optimizer").c_str(), status_));
  EXPECT_EQ(Load({.platform = [](auto& params) { params.platform->type = kType; }}),
            TF_ALREADY_EXISTS);
  EXPECT_EQ(Load({.optimizer = [](auto& params) { params.device_type = "CPU"; }}),
            TF_ALREADY_EXISTS);
  EXPECT_EQ(Load({.file_system = [](auto& ops) { ops.scheme[0] = '\0'; }}), TF_ALREADY_EXISTS);
  EXPECT_EQ(Load({.file_system = [](auto& ops) { ops.scheme[strlen(ops.scheme) - 1] = '0'; }}),
            TF_ALREADY_EXISTS);
}

// An allocation that finds no room waits for the stream, and must not hold the allocator meanwhile.
TEST_F(Loading, LetsAStreamFreeTensorsWhileAnAllocationWaitsForIt) {
  static TF_Tensor* used_by_stream = nullptr;
  ASSERT_EQ(Load({.executor =
                      [](SP_StreamExecutor& executor) {
                        executor.block_host_until_done = [](const SP_Device* /*device*/,
                                                            SP_Stream /*stream*/,
                                                            TF_Status* /*status*/) {
                          TF_DeleteTensor(std::exchange(used_by_stream, nullptr));
                        };
                      }}),
            TF_OK);
  const auto compute = [](void* /*state*/, TF_OpKernelContext* context) {
    const Status status;
    const auto allocate = [&](int64_t size) {
      return TF_AllocateTemp(context, TF_UINT8, &size, 1, nullptr, status);
    };
    used_by_stream = allocate(64);
    EXPECT_OK(status);
    EXPECT_EQ(allocate(1'000'000'000), nullptr);
    EXPECT_CODE(status, TF_RESOURCE_EXHAUSTED);
    EXPECT_EQ(used_by_stream, nullptr);
    SetOutput(context, InputOf(context, 0));
  };
  Register(DescribeOp("Greedy", {"x: float"}, {"y: float"}));
  Register(TF_NewKernelBuilder("Greedy", device_type, nullptr, compute, nullptr));
  const std::string device = std::string("/device:") + device_type + ":0";
  EXPECT_THAT(FloatsOf(RunEagerly("Greedy", Floats({}, {5}), status_, device.c_str())),
              ElementsAre(5));
}

TEST_F(Loading, ChecksFileSystemTables) {
  ExpectRefusal({.file_system = [](auto& ops) { ops.writable_file_ops_abi = 1; }}, "ABI 1");
  ExpectRefusal({.file_system = [](auto& ops) { ops.filesystem_ops->init = nullptr; }},
                "TF_FilesystemOps.init");
  ExpectRefusal({.file_system = [](auto& ops) { ops.random_access_file_ops->cleanup = nullptr; }},
                "TF_RandomAccessFileOps.cleanup");
  ExpectRefusal(
      {.file_system = [](auto& ops) { free(std::exchange(ops.writable_file_ops, nullptr)); }},
      "writable_file_ops");
  TF_CreateDir(Uri(0, "/a").c_str(), status_);
  EXPECT_CODE(status_, TF_UNIMPLEMENTED);

  // An older table, which ends before `stat`.
  EXPECT_EQ(
      Load({.file_system =
                [](auto& ops) { ops.filesystem_ops_size = offsetof(TF_FilesystemOps, stat); }}),
      TF_OK);
  TF_CreateDir(Uri(1, "/a").c_str(), status_);
  EXPECT_OK(status_);
  TF_FileStatistics stats{};
  TF_FileStat(Uri(1, "/a").c_str(), &stats, status_);
  EXPECT_CODE(status_, TF_UNIMPLEMENTED);
}

TEST_F(Loading, PrefersAFileSystemsOwnFunctions) {
  static std::string calls;
  const auto change = [](TF_FilesystemPluginOps& ops) {
    const TF_ReadOnlyMemoryRegionOps regions = {
        [](TF_ReadOnlyMemoryRegion* /*region*/) { calls += "unmap;"; },
        [](const TF_ReadOnlyMemoryRegion* /*region*/) -> const void* { return "mapped"; },
        [](const TF_ReadOnlyMemoryRegion* /*region*/) -> uint64_t { return 6; }};
    ops.read_only_memory_region_ops =
        new (malloc(sizeof(regions))) TF_ReadOnlyMemoryRegionOps(regions);
    TF_FilesystemOps& paths = *ops.filesystem_ops;
    paths.new_random_access_file = nullptr;
    paths.translate_name = [](const TF_Filesystem* /*files*/, const char* uri) {
      return strdup(strrchr(uri, '/'));
    };
    paths.new_read_only_memory_region_from_file =
        [](const TF_Filesystem* /*files*/, const char* path, TF_ReadOnlyMemoryRegion* /*region*/,
           TF_Status* /*status*/) { calls += std::string("map ") + path + ";"; };
    paths.delete_recursively = [](const TF_Filesystem* /*files*/, const char* /*path*/,
                                  uint64_t* files, uint64_t* /*directories*/, TF_Status* status) {
      *files = 3;
      TF_SetStatus(status, TF_PERMISSION_DENIED, "no");
    };
    paths.get_matching_paths = [](const TF_Filesystem* /*files*/, const char* /*glob*/,
                                  char*** entries, TF_Status* /*status*/) {
      *entries = new (malloc(sizeof(char*))) char*(strdup("/found"));
      return 1;
    };
  };
  ASSERT_EQ(Load({.file_system = change}), TF_OK);
  Graph graph;
  const TF_Output path = graph.Const(Strings({}, {Uri(1, "host/a/b")}));
  Session session(graph);
  const std::vector<Tensor> results =
      session.Run({}, {graph.Op("ReadFile", {path}), graph.Op("MatchingFiles", {path})});
  ASSERT_OK(session.status);
  EXPECT_THAT(StringsOf(results[0]), ElementsAre("mapped"));
  EXPECT_THAT(StringsOf(results[1]), ElementsAre(Uri(1, "host/found")));
  EXPECT_EQ(calls, "map /b;unmap;");
  int64_t files = 0;
  TF_DeleteRecursively(Uri(1, "/a").c_str(), &files, nullptr, status_);
  EXPECT_CODE(status_, TF_PERMISSION_DENIED);
  EXPECT_EQ(files, 3);
}

// ---- Optimizers ----

std::vector<std::string> NamesOf(const TF_GrapplerItem* item,
                                 decltype(TF_GetFetchNodesListSize)* measure,
                                 decltype(TF_GetFetchNodesList)* get) {
  const Status status;
  int count = 0;
  size_t size = 0;
  measure(item, &count, &size, status);
  std::vector<char*> starts(count);
  std::vector<size_t> lengths(count);
  std::string storage(size, ' ');
  get(item, starts.data(), lengths.data(), count, storage.data(), size - 1, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
  get(item, starts.data(), lengths.data(), count, storage.data(), size, status);
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i].assign(starts[i], lengths[i]);
  return names;
}

void CheckItem(const TF_Buffer* graph, const TF_GrapplerItem* item) {
  EXPECT_THAT(NamesOf(item, TF_GetNodesToPreserveListSize, TF_GetNodesToPreserveList),
              ElementsAre("x", "y"));
  EXPECT_THAT(NamesOf(item, TF_GetFetchNodesListSize, TF_GetFetchNodesList), ElementsAre("y:0"));

  // In the wire form: the type float; the shape [3], or an unknown one; and a value.
  const std::string vector("\x08\x01\x12\x04\x12\x02\x08\x03");
  const std::string unknown("\x08\x01\x12\x02\x18\x01");
  const Status status;
  const Owned<TF_GraphProperties, TF_DeleteGraphProperties> properties(TF_NewGraphProperties(item));
  for (const TF_Bool trusts_feeds : {0, 1}) {
    TF_InferStatically(properties, trusts_feeds, 0, /*include_input_tensor_values=*/1, 0, status);
    std::pair<int, int> counts;
    TF_GetInputPropertiesListSize(properties, "y", &counts.first, status);
    TF_GetOutputPropertiesListSize(properties, "y", &counts.second, status);
    EXPECT_EQ(counts, std::pair(2, 1));
    const Buffer found[3];
    TF_Buffer* buffers[] = {found[0], found[1], found[2]};
    TF_GetInputPropertiesList(properties, "y", buffers, 2, status);
    TF_GetOutputPropertiesList(properties, "y", buffers + 2, 1, status);
    EXPECT_THAT(found[1].bytes(), HasSubstr(std::string("\x08\x01\x12\x00\x1a", 5)));
    EXPECT_EQ(found[2].bytes(), trusts_feeds != 0 ? vector : unknown);
  }

  const Owned<TF_FunctionLibraryDefinition, TF_DeleteFunctionLibraryDefinition> functions(
      TF_NewFunctionLibraryDefinition(graph, status));
  for (const char* name : {"Mul", "Negate"}) {
    const Buffer def;
    TF_LookUpOpDef(functions, name, def, status);
    EXPECT_THAT(def.bytes(), HasSubstr(name));
  }
  TF_LookUpOpDef(functions, "Absent", Buffer(), status);
  EXPECT_CODE(status, TF_NOT_FOUND);
}

TEST_F(Loading, TellsAnOptimizerAboutItsGraph) {
  // It replaces one text by another of the same length.
  static std::pair<std::string, std::string> edit;
  static int live = 0;
  ASSERT_EQ(Load({.optimizer =
                      [](TP_OptimizerRegistrationParams& params) {
                        params.optimizer->create_func = []() -> void* {
                          ++live;
                          return new std::string;
                        };
                        params.optimizer->destroy_func = [](void* bytes) {
                          --live;
                          delete static_cast<std::string*>(bytes);
                        };
                        params.optimizer->optimize_func =
                            [](void* state, const TF_Buffer* graph, const TF_GrapplerItem* item,
                               TF_Buffer* optimized, TF_Status* status) {
                              std::string& bytes = static_cast<std::string*>(state)->assign(
                                  static_cast<const char*>(graph->data), graph->length);
                              const size_t place = bytes.find(edit.first);
                              if (place == std::string::npos)
                                return TF_SetStatus(status, TF_ABORTED, "nothing to do");
                              if (edit.first == "Mul") CheckItem(graph, item);
                              EXPECT_THAT(bytes, ::testing::Not(HasSubstr("unneeded")));
                              bytes.replace(place, edit.first.size(), edit.second);
                              *optimized = {bytes.data(), bytes.size(), nullptr};
                            };
                      }}),
            TF_OK);
  GraphWithFunctions graph;
  graph.Define("Negate", {TF_FLOAT}, [](GraphWithFunctions& body, const Outputs& x) {
    return Outputs{body.Op("Neg", x)};
  });
  const int64_t dims[] = {3};
  TF_OperationDescription* node = graph.Describe("Placeholder", {}, "x");
  TF_SetAttrType(node, "dtype", TF_FLOAT);
  TF_SetAttrShape(node, "shape", dims, 1);
  const TF_Output x = Graph::Finish(node);
  const TF_Output y = graph.Op("Mul", {x, graph.Float(2)}, "y");
  graph.Op("Neg", {y}, "unneeded");
  const auto run = [&](const char* from, const char* to, const std::string& config = "") {
    edit = {from, to};
    Session session(graph, config);
    return Fetch(session, y, {{x, Floats({3}, {1, 2, 3})}}).at(2);
  };
  EXPECT_EQ(run("Mul", "Pow"), 9);
  EXPECT_EQ(run("Mul", "???"), 6);
  EXPECT_EQ(run("absent", ""), 6);
  EXPECT_EQ(run("Mul", "Pow", std::string("device_count { key: '") + device_type + "' value: 0 }"),
            6);
  EXPECT_EQ(live, 0);

  // Feeding what is not a placeholder, and calling a function eagerly.
  edit = {"Abs", "Neg"};
  const TF_Output second = {graph.Op("Unique", {x}).oper, 1};
  Session session(graph);
  EXPECT_THAT(session.RunInts({{second, Int(4)}}, {graph.Op("Abs", {second}, "z"), second}),
              ElementsAre(-4, 4));
  edit = {"\x12\x04Tanh", "\x12\x04Sign"};  // The op, and not the node's name.
  TF_DeleteLibraryHandle(TF_LoadLibrary(ExamplePath("mish_op").c_str(), status_));
  EXPECT_THAT(FloatsOf(RunEagerly("Mish", Floats({}, {-1}), status_)), ElementsAre(-1));
}

}  // namespace
}  // namespace runnel::client
