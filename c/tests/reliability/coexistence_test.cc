// The library beside a host that has its own Protocol Buffers, Abseil and C++ runtime, all loaded
// first and all visible to the dynamic linker.
#include <dlfcn.h>

#include <stdexcept>

#include "c/tests/reliability/models.h"

// As much of the host's libprotobuf as is used here. Its headers need another Abseil than ours.
// NOLINTBEGIN(readability-identifier-naming)
namespace google::protobuf {
class [[gnu::visibility("default")]] DescriptorPool {
 public:
  static const DescriptorPool* generated_pool();
  const void* FindMessageTypeByName(std::string_view name) const;
};
}  // namespace google::protobuf
// NOLINTEND(readability-identifier-naming)

namespace runnel::client {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Coexistence, TheHostsProtobufKeepsItsOwnMessages) {
  const std::string folder = NewFolder();
  WriteModel(folder);
  Graph graph;
  Session session(LoadModel(folder, SessionOptions(), graph, Status()));
  EXPECT_THAT(session.RunInts({{graph.Find("x"), Text("two")}}, {graph.Find("y")}), ElementsAre(6));

  const auto& pool = *google::protobuf::DescriptorPool::generated_pool();
  EXPECT_NE(pool.FindMessageTypeByName("google.protobuf.FileDescriptorProto"), nullptr);
  // So the host is free to register messages of these names.
  EXPECT_EQ(pool.FindMessageTypeByName("tensorflow.GraphDef"), nullptr);
}

TEST(Coexistence, TheLibraryOffersNoneOfItsDependencies) {
  void* library = dlopen("libtensorflow.so.2", RTLD_NOW | RTLD_NOLOAD);
  ASSERT_NE(library, nullptr);
  EXPECT_NE(dlsym(library, "TF_Version"), nullptr);
  for (const char* name : {"upb_Decode", "png_create_read_struct", "inflate", "jpeg_read_header"})
    EXPECT_EQ(dlsym(library, name), nullptr) << name;
  dlclose(library);
}

// A null handle makes the library throw and catch, with its own runtime.
void FailInside() {
  const Status status;
  TF_CloseSession(nullptr, status);
  EXPECT_CODE(status, TF_INVALID_ARGUMENT);
}

TEST(Coexistence, TheHostsExceptionsAreUndisturbed) {
  struct CallsWhileUnwinding {
    ~CallsWhileUnwinding() {
      FailInside();
      EXPECT_EQ(std::uncaught_exceptions(), 1);
    }
  };
  const auto throw_twice = [] {
    try {
      const CallsWhileUnwinding calls;
      throw std::runtime_error("the host's own");
    } catch (...) {
      FailInside();
      throw;
    }
  };
  EXPECT_THAT(throw_twice, ::testing::ThrowsMessage<std::runtime_error>(HasSubstr("host's own")));
}

}  // namespace
}  // namespace runnel::client
