#include "backends/opencl/kernel.hpp"

#include <list>
#include <map>
#include <tuple>
#include <utility>

#include "base/format.hpp"
#include "platform/folder_alias.hpp"

namespace rigfit::opencl {
namespace {

// Empty for a vector, a structure or a name of the user's own.
void describe_scalar(const std::string& type, KernelParameter& parameter) {
  static const std::map<std::string, int64_t> sizes = {{"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2},
                                                       {"half", 2}, {"int", 4},   {"uint", 4},  {"float", 4},
                                                       {"long", 8}, {"ulong", 8}, {"double", 8}};
  if (!sizes.contains(type)) return;
  parameter.bytes = sizes.at(type);
  parameter.is_float = has({"half", "float", "double"}, type);
}

// From "float*" or "half4*". Integers often stand for other types' bits, so they promise nothing.
std::optional<Number> float_element(const std::string& pointer_type) {
  const std::string type = pointer_type.substr(0, pointer_type.find_first_of("0123456789*"));
  if (type == "half") return Number::fp16;
  if (type == "float") return Number::fp32;
  return type == "double" ? std::optional(Number::fp64) : std::nullopt;
}

// Options are one text, and drivers do not agree on quoting. So a folder with a blank goes by an alias.
cl_program build_with_headers(Queue& queue, const KernelSource& source, Cleanup& owner) {
  constexpr const char* unsafe = " \t\"'";
  Strings options = source.options;
  options.emplace_back("-cl-kernel-arg-info");
  std::list<std::pair<FolderAlias, std::string>> aliases;
  for (const std::string& folder : source.include_folders) {
    const bool is_plain = folder.find_first_of(unsafe) == std::string::npos;
    const std::string& path = is_plain ? folder : aliases.emplace_back(folder, folder).first.path();
    options.push_back(contains(path, " ") ? "-I \"" + path + "\"" : "-I " + path);
  }
  try {
    return queue.build(source.with_definitions(), join(options, " "), owner);
  } catch (const CompileError& error) {
    std::string log = error.what();
    for (const auto& [alias, folder] : aliases) {
      for (size_t at = 0; (at = log.find(alias.path() + "/", at)) != std::string::npos; at += folder.size())
        log.replace(at, alias.path().size(), folder);
    }
    refuse_source(log);
  }
}

class ClKernel final : public Kernel {
 public:
  ClKernel(Queue& queue, const Capabilities& capabilities, cl_program program, KernelId id)
      : queue_(queue), capabilities_(capabilities), takes_shared_memory_(info_of(id).live_values.has_value()) {
    if (!create(program, name_of(id)))
      throw Error(Failure::unsupported, "the OpenCL driver offers no such instructions");
    max_group_size = group_info<size_t>(CL_KERNEL_WORK_GROUP_SIZE);
    recurrence = info_of(id).recurrence;
  }

  ClKernel(Queue& queue, const Capabilities& capabilities, const KernelSource& source)
      : queue_(queue), capabilities_(capabilities) {
    if (!create(build_with_headers(queue, source, cleanup_), source.entry))
      throw CompileError(formatted("error: {} has no kernel named '{}'", source.file, source.entry));
    // NVIDIA's driver answers 256 for kernels that it runs with more. There the first launch decides.
    if (!contains(cl_.text(queue.device, CL_DEVICE_EXTENSIONS), "cl_nv_device_attribute_query"))
      max_group_size = group_info<size_t>(CL_KERNEL_WORK_GROUP_SIZE);
    shared_bytes = group_info<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE);
    read_parameters();
  }

  void bind(const Dispatch& dispatch) override {
    refuse_cuda_features(dispatch);
    if (dispatch.shared_bytes > 0 && !takes_shared_memory_)
      throw Error(Failure::bad_input, "OpenCL takes shared memory as an argument with `shared = true`");
    const auto last_group = group_;
    for (size_t axis = 0; axis < 3; ++axis) {
      if (max_sides_)
        require_at_most(dispatch.block[axis], static_cast<int64_t>((*max_sides_)[axis]),
                        "threads along that side of a block");
      group_[axis] = static_cast<size_t>(dispatch.block[axis]);
      items_[axis] = group_[axis] * static_cast<size_t>(dispatch.grid[axis]);
    }
    require_at_most(dispatch.block[0] * dispatch.block[1] * dispatch.block[2],
                    max_group_size.value_or(capabilities_.max_group_size), "threads in a block of this kernel");
    int64_t all_shared = shared_bytes.value_or(0) + dispatch.shared_bytes;
    cl_uint position = 0;
    for (const KernelArgument& argument : dispatch.arguments) {
      if (argument.buffer == nullptr) all_shared += argument.bytes;
      if (const cl_int status = pass(position++, argument); !answered(status))
        throw Error(Failure::bad_input,
                    formatted("argument {} does not fit the kernel (OpenCL error {})", position, status));
    }
    require_at_most(all_shared, capabilities_.max_shared_bytes, "bytes of shared memory");
    if (takes_shared_memory_) {
      const int64_t bytes = std::max<int64_t>(4, dispatch.shared_bytes);  // OpenCL refuses an empty array
      check(pass(position, {.bytes = bytes}), "pass shared memory");
    }
    if (group_ != last_group) has_launched_ = false;
  }

  void launch() override {
    const cl_uint dimensions = items_[2] > 1 ? 3 : items_[1] > 1 ? 2 : 1;
    const cl_int status = cl_.clEnqueueNDRangeKernel(queue_.handle, handle_, dimensions, nullptr, items_.data(),
                                                     group_.data(), 0, nullptr, queue_.next_event());
    if (status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE)
      throw Error(Failure::unsupported, "the driver refuses this block for this kernel");
    // Later on, the same code tells of an earlier launch's fault.
    if (!std::exchange(has_launched_, true) && status == CL_OUT_OF_RESOURCES)
      throw Error(Failure::unsupported,
                  formatted("the launch needs more resources than a unit has (OpenCL error {})", status));
    check(status, "launch the kernel");
  }

 private:
  // False when the program has no kernel of that name.
  bool create(cl_program program, const std::string& entry) {
    cl_int status = CL_SUCCESS;
    handle_ = cl_.clCreateKernel(program, entry.c_str(), &status);
    if (status == CL_INVALID_KERNEL_NAME) return false;
    check(status, "create the kernel");
    cleanup_.add([this] { cl_.clReleaseKernel(handle_); });
    return true;
  }

  template <class T>
  [[nodiscard]] std::optional<int64_t> group_info(cl_kernel_work_group_info what) const {
    T value = 0;
    if (cl_.clGetKernelWorkGroupInfo(handle_, queue_.device, what, sizeof value, &value, nullptr) != CL_SUCCESS)
      return {};
    return static_cast<int64_t>(value);
  }

  void read_parameters() {
    cl_uint count = 0;
    if (cl_.clGetKernelInfo(handle_, CL_KERNEL_NUM_ARGS, sizeof count, &count, nullptr) != CL_SUCCESS) return;
    parameters.emplace(count);
    for (cl_uint position = 0; position < count; ++position) {
      const auto text = [&](cl_kernel_arg_info what) {
        std::array<char, 256> characters{};
        cl_.clGetKernelArgInfo(handle_, position, what, characters.size() - 1, characters.data(), nullptr);
        return std::string(characters.data());
      };
      cl_kernel_arg_address_qualifier space = 0;
      if (cl_.clGetKernelArgInfo(handle_, position, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, nullptr) !=
          CL_SUCCESS)
        continue;
      using enum KernelParameter::Kind;
      KernelParameter& parameter = (*parameters)[position];
      parameter.kind = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? value
                       : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? shared
                                                              : buffer;
      parameter.name = text(CL_KERNEL_ARG_NAME);
      if (parameter.kind == value) describe_scalar(text(CL_KERNEL_ARG_TYPE_NAME), parameter);
      if (parameter.kind == buffer) parameter.element = float_element(text(CL_KERNEL_ARG_TYPE_NAME));
    }
  }

  cl_int pass(cl_uint position, const KernelArgument& argument) {
    if (argument.buffer == nullptr) {
      return argument.value.empty()
                 ? cl_.clSetKernelArg(handle_, position, static_cast<size_t>(argument.bytes), nullptr)
                 : cl_.clSetKernelArg(handle_, position, argument.value.size(), argument.value.data());
    }
    cl_mem memory = static_cast<QueueBuffer*>(argument.buffer)->handle;
    if (argument.bytes > 0) memory = part_of(memory, argument.offset, argument.bytes);
    return cl_.clSetKernelArg(handle_, position, sizeof(cl_mem), &memory);
  }

  // Kept, so that binding again is cheap. A part keeps its buffer alive, so no other buffer can get that handle.
  cl_mem part_of(cl_mem whole, int64_t offset, int64_t bytes) {
    const std::tuple key(whole, offset, bytes);
    if (const auto known = parts_.find(key); known != parts_.end()) return known->second;
    const cl_buffer_region region{static_cast<size_t>(offset), static_cast<size_t>(bytes)};
    cl_int status = CL_SUCCESS;
    cl_mem part = cl_.clCreateSubBuffer(whole, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    check(status, "take a part of a buffer");
    cleanup_.add([this, part] { cl_.clReleaseMemObject(part); });
    return parts_[key] = part;
  }

  Queue& queue_;
  const Runtime& cl_ = queue_.cl;
  const Capabilities& capabilities_;
  bool takes_shared_memory_ = false;  // as a last argument
  std::optional<std::array<size_t, 3>> max_sides_ =
      cl_.info<std::array<size_t, 3>>(queue_.device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  cl_kernel handle_ = nullptr;
  std::array<size_t, 3> group_{};
  std::array<size_t, 3> items_{};
  bool has_launched_ = false;  // with this block
  std::map<std::tuple<cl_mem, int64_t, int64_t>, cl_mem> parts_;
  Cleanup cleanup_;
};

}  // namespace

std::unique_ptr<Kernel> built_in_kernel(Queue& queue, const Capabilities& capabilities, cl_program program,
                                        KernelId id) {
  return std::make_unique<ClKernel>(queue, capabilities, program, id);
}

std::unique_ptr<Kernel> compile_source_kernel(Queue& queue, const Capabilities& capabilities,
                                              const KernelSource& source) {
  return std::make_unique<ClKernel>(queue, capabilities, source);
}

}  // namespace rigfit::opencl
