#include "backends/executor.hpp"

#include "base/error.hpp"

namespace rigfit {
namespace {

template <class Interface>
Interface& optional_interface(Executor& executor, const char* lack) {
  auto* found = dynamic_cast<Interface*>(&executor);
  if (found == nullptr) throw Error(Failure::unsupported, lack);
  return *found;
}

}  // namespace

std::vector<MatrixKernel> Executor::load_matrix_kernels(Number /*input*/) { return {}; }

std::unique_ptr<Kernel> Executor::compile(const KernelSource& /*source*/) {
  throw Error(Failure::absent, "this back end compiles no kernels");
}

Graphs& Executor::graphs() { return optional_interface<Graphs>(*this, "this API cannot record launches for replay"); }

RayQueries& Executor::ray_queries() {
  return optional_interface<RayQueries>(*this, "only Vulkan has ray queries; measure through that back end");
}

Peers& Executor::peers() { return optional_interface<Peers>(*this, "only CUDA and HIP copy between devices"); }

void Executor::bind(const Launch& launch) const {
  const int64_t group_size = launch.kernel->group_size.value_or(capabilities().group_size);
  Dispatch dispatch{.grid = {launch.groups, 1, 1},
                    .block = launch.block.value_or(Extent{group_size, 1, 1}),
                    .shared_bytes = launch.shared_bytes};
  dispatch.arguments.reserve(launch.buffers.size() + launch.scalars.size());
  for (Buffer* buffer : launch.buffers) dispatch.arguments.push_back({buffer});
  for (const uint32_t scalar : launch.scalars) dispatch.arguments.push_back(KernelArgument::of(scalar));
  launch.kernel->bind(dispatch);
}

void Executor::launch(const Launch& launch) const {
  bind(launch);
  launch.kernel->launch();
}

std::unique_ptr<Executor> open_executor(Backend backend, int64_t index, const std::string& driver) {
  std::unique_ptr<Executor> executor;
  for_each_backend([&]<Backend Each>() {
    if constexpr (info_of(Each).has_executor) {
      if (Each == backend) executor = open_backend<Each>(index, driver);
    }
  });
  if (!executor) throw Error(Failure::unsupported, "rigfit cannot measure through " + name_of(backend));
  return executor;
}

}  // namespace rigfit
