#include "core/runtime/session.h"

#include "core/base/float_mode.h"
#include "core/op/cancellation.h"
#include "core/op/resource.h"
#include "core/op/spilled_tensors.h"
#include "core/runtime/callables.h"
#include "core/runtime/compiled_request.h"
#include "core/runtime/partial_run.h"
#include "core/runtime/session_life.h"
#include "core/runtime/stored_config.h"
#include "core/tensor/buffer_pool.h"

namespace runnel {
namespace {

// Makes a result the client's own, and aligned.
void Detach(Tensor& result) {
  if (!result.has_value()) return;
  const bool is_whole =
      result.bytes() == result.buffer()->data() && result.byte_size() == result.buffer()->size();
  if (!result.is_exclusive() || !is_whole) result = result.Clone();
}

class LocalSession final : public Session, private RequestRunner {
 public:
  LocalSession(std::shared_ptr<const Graph> graph, const SessionOptions& options)
      : graph_(std::move(graph)),
        options_(options),
        threads_(ThreadPool::Shared(options.num_threads)) {
    StoredConfig::In(resources_) = options.serialized;
    if (options.precision != Precision::kFloat32 && options.devices.empty())
      SpilledTensors::In(resources_)->Enable();
  }

  Status Run(const Request& request, std::span<const Tensor* const> feed_values,
             std::span<Tensor> fetched, const RunSettings& settings) override {
    return Admit(fetched, [&](Workspace& workspace) {
      std::shared_ptr<CompiledRequest>& compiled = workspace.latest_request;
      if (compiled == nullptr || !compiled->Serves(request)) {
        Reordering order;
        compiled = cache_.Find(request, order);
        if (compiled != nullptr && !order.is_identity())
          return InvokeReordered(*compiled, order, feed_values, fetched, settings);
      }
      if (compiled != nullptr)
        return Invoke(*compiled, feed_values, fetched, fetched.size(), settings);

      RN_REQUIRE(!request.fetches.empty() || !request.targets.empty(),
                 "Must specify at least one target to fetch or execute.");
      RN_ASSIGN_OR_RETURN(compiled,
                          CompiledRequest::Create(*graph_, options_, resources_, request));
      cache_.Add(request, compiled);
      Status status = Invoke(*compiled, feed_values, fetched, fetched.size(), settings);
      // A first run often fails for want of a restore, and its program could hoist nothing.
      if (!status.ok() && !absl::IsDeadlineExceeded(status)) {
        cache_.Remove(request);
        compiled.reset();
      }
      return status;
    });
  }

  Status Inspect(const Request& request, FunctionRef<void(const Program&)> visit) override {
    return Admit({}, [&](Workspace& /*workspace*/) { return Compile(request, visit).status(); });
  }

  Status Prepare(const Request& request) override {
    return Admit({}, [&](Workspace& /*workspace*/) -> Status {
      if (Reordering order; cache_.Find(request, order) != nullptr) return OkStatus();
      RN_ASSIGN_OR_RETURN(const auto compiled, Compile(request, [](const Program& program) {
                            ThrowIfError(program.foreseen_error);
                          }));
      cache_.Add(request, compiled);
      return OkStatus();
    });
  }

  size_t PreparedBytes() const override { return prepared_->held_bytes(); }

  StatusOr<std::unique_ptr<PartialRun>> StartPartialRun(const Request& request) override {
    if (life_.is_closed()) return ClosedError();
    return partial_runs_.Start(request);
  }

  void Close() override { life_.Close(); }

 private:
  // What one caller reuses from run to run.
  struct Workspace {
    BufferPool buffers;
    uint32_t num_runs = 0;
    std::shared_ptr<CompiledRequest> latest_request;
  };
  static constexpr uint32_t kRunsPerTrim = 128;

  static Status ClosedError() { return Cancelled("Session has been closed."); }

  // Shows `visit` the program for feeds of the declared shapes.
  StatusOr<std::shared_ptr<CompiledRequest>> Compile(const Request& request,
                                                     FunctionRef<void(const Program&)> visit) {
    RN_ASSIGN_OR_RETURN(std::shared_ptr<CompiledRequest> compiled,
                        CompiledRequest::Create(*graph_, options_, resources_, request));
    const RunFileAccess files(options_.files, compiled->host_strings(), {});
    RN_ASSIGN_OR_RETURN(const Program* program, compiled->DeclaredProgram());
    visit(*program);
    return compiled;
  }

  Status RunAfter(std::span<Node* const> finished, const Request& request,
                  std::shared_ptr<CompiledRequest>& compiled,
                  std::span<const Tensor* const> feed_values, std::span<Tensor> fetched,
                  size_t num_for_client, const RunSettings& settings) override {
    return Admit(fetched, [&](Workspace& /*workspace*/) -> Status {
      // As in Run, a program whose first run fails is not used again.
      std::shared_ptr<CompiledRequest> used = std::exchange(compiled, nullptr);
      const bool is_new = used == nullptr || !used->Serves(request);
      if (is_new) {
        RN_ASSIGN_OR_RETURN(
            used, CompiledRequest::Create(*graph_, options_, resources_, request, finished));
        cache_.Keep(used);
      }
      Status status = Invoke(*used, feed_values, fetched, num_for_client, settings);
      if (status.ok() || !is_new) compiled = std::move(used);
      return status;
    });
  }

  // Calls body(workspace) as one of the session's runs.
  template <typename Body>
  Status Admit(std::span<Tensor> fetched, const Body& body) {
    const ForkDelay run = life_.BeginRun();
    Status status = CatchExceptions([&] {
      if (life_.is_closed()) return ClosedError();
      std::unique_ptr<Workspace> workspace = workspaces_.Take();
      Status outcome;
      {
        const BufferPool::Scope pool(&workspace->buffers);
        const ScopedFlushDenormals flush;
        outcome = body(*workspace);
      }
      if (prepared_->is_over_budget()) cache_.ShrinkToBudget(*prepared_);
      if (++workspace->num_runs % kRunsPerTrim == 0) {
        workspace->buffers.Trim();
        workspaces_.DropUnused();
      }
      workspaces_.Return(std::move(workspace));
      return outcome;
    });
    if (!status.ok()) {
      for (Tensor& result : fetched) result.Reset();
      if (absl::IsFailedPrecondition(status) && !options_.unrestored_reason.empty()) {
        status = CatchExceptions(
            [&] { return FailedPrecondition(status.message(), ". ", options_.unrestored_reason); });
      }
    }
    return status;
  }

  Status Invoke(CompiledRequest& compiled, std::span<const Tensor* const> feed_values,
                std::span<Tensor> fetched, size_t num_for_client, const RunSettings& settings) {
    const RunFileAccess files(options_.files, compiled.host_strings(),
                              settings.host_feeds.value_or(feed_values));
    const Cancellation cancellation(
        &life_.is_closed(), settings.timeout_ms > 0 ? settings.timeout_ms : options_.timeout_ms,
        settings.is_cancelled);
    RN_RETURN_IF_ERROR(
        compiled.Run({feed_values, fetched, {threads_.get(), &cancellation}, settings.trace}));
    for (Tensor& result : fetched.first(num_for_client)) Detach(result);
    return OkStatus();
  }

  [[gnu::noinline]] Status InvokeReordered(CompiledRequest& compiled, const Reordering& order,
                                           std::span<const Tensor* const> feed_values,
                                           std::span<Tensor> fetched, const RunSettings& settings) {
    std::vector<const Tensor*> feeds(feed_values.size());
    for (size_t i = 0; i < feeds.size(); ++i) feeds[order.feeds[i]] = feed_values[i];
    std::vector<Tensor> results(fetched.size());
    RN_RETURN_IF_ERROR(Invoke(compiled, feeds, results, results.size(), settings));
    for (size_t i = 0; i < results.size(); ++i) fetched[i] = std::move(results[order.fetches[i]]);
    return OkStatus();
  }

  void FreeState() {
    workspaces_.Clear();
    cache_.Clear();
    resources_.DestroyAll();
  }

  const std::shared_ptr<const Graph> graph_;
  const SessionOptions options_;
  const std::shared_ptr<ThreadPool> threads_;
  const std::shared_ptr<ResourceManager> resources_owner_ =
      NewResourcesWithCallables(options_.devices, options_.optimize);
  ResourceManager& resources_ = *resources_owner_;
  const std::shared_ptr<PreparedValues> prepared_ = PreparedValues::In(resources_);
  RequestCache cache_;
  PartialRuns partial_runs_{*graph_, *this};
  FreeList<Workspace> workspaces_;
  SessionLife life_{[this] { FreeState(); }};  // Last, so that no reset sees half a session.
};

}  // namespace

std::unique_ptr<Session> Session::Create(std::shared_ptr<const Graph> graph,
                                         const SessionOptions& options) {
  return std::make_unique<LocalSession>(std::move(graph), options);
}

void Session::ResetAll() { SessionLife::ResetAll(); }

}  // namespace runnel
