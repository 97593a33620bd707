#include <algorithm>
#include <future>
#include <list>
#include <map>

#include "backends/gpu/kernel.hpp"
#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "platform/processors.hpp"

namespace rigfit::gpu {
namespace {

class StreamExecutor final : public Executor, public Graphs, public Peers {
 public:
  StreamExecutor(std::unique_ptr<Session> session, int device)
      : session_(std::move(session)), queue_{*session_, calls_, device}, capabilities_(session_->capabilities()) {
    calls_.check(calls_.cuStreamCreate(&queue_.stream, CU_STREAM_NON_BLOCKING), "create a stream");
    cleanup_.add([this] { calls_.cuStreamDestroy_v2(queue_.stream); });
    for (Event* event : {&start_, &end_}) {
      calls_.check(calls_.cuEventCreate(event, 0), "create an event");
      cleanup_.add([this, event] { calls_.cuEventDestroy_v2(*event); });
    }
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    calls_.check(calls_.cuMemGetInfo_v2(&free_bytes, &total_bytes), "read the free memory");
    capabilities_.free_bytes = static_cast<int64_t>(free_bytes);
    capabilities_.has_costly_launches = true;
  }

  [[nodiscard]] const Capabilities& capabilities() const override { return capabilities_; }

  std::unique_ptr<Buffer> allocate(int64_t bytes, Memory memory) override {
    return std::make_unique<StreamBuffer>(queue_, static_cast<size_t>(bytes), memory, queue_.device);
  }

  Kernel& load(KernelId id) override {
    Kernel* kernel = find(PortableProgram::holding(id), name_of(id));
    if (kernel == nullptr)
      throw Error(Failure::unsupported, formatted("no such instructions ({})", capabilities_.kernels));
    kernel->recurrence = info_of(id).recurrence;
    return *kernel;
  }

  std::vector<MatrixKernel> load_matrix_kernels(Number input) override {
    const bool nvidia = calls_.api == Api::CUDA;
    const auto program = nvidia ? PortableProgram::nvidia_matrices() : PortableProgram::amd_matrices();
    const auto instructions = nvidia ? nvidia_matrix_instructions() : amd_matrix_instructions();
    std::vector<MatrixKernel> found;
    for (const MatrixInstruction& instruction : instructions) {
      if (Kernel* kernel = instruction.takes(input) ? find(program, instruction.kernel_name()) : nullptr)
        found.push_back({kernel, instruction, capabilities_.group_size / instruction.lanes * instruction.chains});
    }
    return found;
  }

  void copy(Buffer& from, Buffer& to, int64_t bytes) override {
    static_cast<StreamBuffer&>(from).queue_copy_to(static_cast<StreamBuffer&>(to), static_cast<size_t>(bytes));
  }

  void flush() override {}  // the driver submits each call by itself
  void wait() override { queue_.wait(); }

  std::optional<double> time(const std::function<void()>& enqueue) override {
    calls_.check(calls_.cuEventRecord(start_, queue_.stream), "record an event");
    enqueue();
    calls_.check(calls_.cuEventRecord(end_, queue_.stream), "record an event");
    wait();
    float milliseconds = 0;
    calls_.check(calls_.cuEventElapsedTime(&milliseconds, start_, end_), "read the timer");
    return milliseconds * 1e-3;
  }

  std::unique_ptr<Kernel> compile(const KernelSource& source) override {
    const auto started = find_started(source);
    if (started == started_.end()) return load_source_kernel(queue_, capabilities_, session_->compile(source));
    std::future<CompiledSource> code = std::move(started->second);
    started_.erase(started);
    return load_source_kernel(queue_, capabilities_, code.get());
  }

  // A card with its own memory and power does not notice the host's spare cores. Two stay free for the launches.
  void compile_ahead(const KernelSource& source) override {
    const int64_t spare = std::min<int64_t>(std::ssize(usable_cpus(Sysroot())) - 2, 8);
    const auto is_running = [](const auto& entry) {
      return entry.second.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
    };
    const int64_t running = std::count_if(started_.begin(), started_.end(), is_running);
    if (capabilities_.shares_host_memory || running >= spare || find_started(source) != started_.end()) return;
    // A search that ends early leaves some that nobody asks for.
    constexpr size_t max_kept = 32;
    if (started_.size() >= max_kept) started_.erase(std::find_if_not(started_.begin(), started_.end(), is_running));
    started_.emplace_back(source, std::async(std::launch::async, [this, source] { return session_->compile(source); }));
  }

  std::function<void()> capture(const std::function<void()>& enqueue) override {
    auto& instantiate = needed(calls_.cuGraphInstantiateWithFlags, "graphs");  // the newest of these calls
    calls_.check(calls_.cuStreamBeginCapture_v2(queue_.stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL), "begin a capture");
    Graph graph = nullptr;
    try {
      enqueue();
    } catch (const Error&) {
      // A stream that is left capturing refuses all later work.
      if (calls_.cuStreamEndCapture(queue_.stream, &graph) == 0) calls_.cuGraphDestroy(graph);
      throw;
    }
    calls_.check(calls_.cuStreamEndCapture(queue_.stream, &graph), "end a capture");
    const Cleanup drop_graph([&] { calls_.cuGraphDestroy(graph); });
    Replay replay = nullptr;
    calls_.check(instantiate(&replay, graph, 0), "instantiate a graph");
    const std::shared_ptr<OpaqueReplay> owned(replay, calls_.cuGraphExecDestroy);
    return [this, owned] { calls_.check(calls_.cuGraphLaunch(owned.get(), queue_.stream), "replay a graph"); };
  }

  PeerBuffer allocate_on_peer(int64_t index, int64_t bytes) override {
    const auto peer = static_cast<int>(index);
    int direct = 0;
    calls_.check(needed(calls_.cuDeviceCanAccessPeer, "peers")(&direct, queue_.device, peer), "ask about a peer");
    if (const Result status = direct != 0 ? session_->enable_peer(peer) : 0;
        status != CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
      calls_.check(status, "enable access to a peer");
    return {std::make_unique<StreamBuffer>(queue_, static_cast<size_t>(bytes), Memory::device, peer), direct != 0};
  }

 private:
  using Started = std::list<std::pair<KernelSource, std::future<CompiledSource>>>;

  Started::iterator find_started(const KernelSource& source) {
    return std::find_if(started_.begin(), started_.end(), [&](const auto& entry) { return entry.first == source; });
  }

  Module module_of(const PortableProgram& program) {
    if (const auto loaded = modules_.find(program.name); loaded != modules_.end()) return loaded->second;
    Module module = nullptr;
    // With lazy loading the driver may read the image again later.
    const std::string& image = images_[program.name] = session_->image(program);
    calls_.check(calls_.cuModuleLoadData(&module, image.c_str()), "load the kernels");
    cleanup_.add([this, module] { calls_.cuModuleUnload(module); });
    return modules_[program.name] = module;
  }

  // A program leaves out the kernels whose instructions the architecture lacks.
  Kernel* find(const PortableProgram& program, const std::string& name) {
    if (const auto loaded = kernels_.find(name); loaded != kernels_.end()) return loaded->second.get();
    Function function = nullptr;
    const Result status = calls_.cuModuleGetFunction(&function, module_of(program), name.c_str());
    if (status == CUDA_ERROR_NOT_FOUND) return nullptr;
    calls_.check(status, "find a kernel");
    return (kernels_[name] = kernel_of(queue_, capabilities_, function)).get();
  }

  std::unique_ptr<Session> session_;
  const Calls& calls_ = session_->calls();
  Queue queue_;
  Capabilities capabilities_;
  Event start_ = nullptr;
  Event end_ = nullptr;
  std::map<std::string, std::string> images_;
  std::map<std::string, Module> modules_;
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
  Started started_;
  Cleanup cleanup_;
};

}  // namespace

std::unique_ptr<Executor> open_stream(std::unique_ptr<Session> session, int device) {
  return std::make_unique<StreamExecutor>(std::move(session), device);
}

}  // namespace rigfit::gpu
