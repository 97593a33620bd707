#include "drivers/onednn.hpp"

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit::onednn {
namespace {

// The same in both versions.
constexpr int unimplemented = 3;
constexpr int cpu_engine = 1;
constexpr unsigned in_order = 1;
constexpr int row_major_tag = 3;
constexpr int kernel_name_query = 8;
constexpr std::array<int, 3> operand_roles = {1, 33, 17};  // source, weights, destination
constexpr void* none = nullptr;

int type_code(Number type) { return type == Number::fp16 ? 1 : type == Number::bf16 ? 2 : 3; }

// Version 2 has the caller hold descriptors, the largest of which takes 2800 bytes.
Handle descriptor_room() { return std::make_shared<std::array<int64_t, 1024>>(); }

}  // namespace

template <class... Arguments>
void Api::invoke(const char* symbol, Arguments... arguments) const {
  const int status = library_.require<int(Arguments...)>(symbol)(arguments...);
  if (status == unimplemented) throw Error(Failure::unsupported, "it has no kernel for this type on this CPU");
  if (status != 0) throw Error(Failure::unsupported, formatted("{} failed with status {}", symbol, status));
}

template <class... Arguments>
Handle Api::create(const char* symbol, const char* destroyer, Arguments... arguments) const {
  auto* destroy = library_.require<int(void*)>(destroyer);
  void* made = nullptr;
  invoke(symbol, &made, arguments...);
  return {made, destroy};
}

Api::Api() : library_(blas::find_library("RIGFIT_ONEDNN", {"libdnnl.so.3", "libdnnl.so.2"})) {
  const int* numbers = library_.require<const int*()>("dnnl_version")();
  version_ = formatted("{}.{}.{}", numbers[0], numbers[1], numbers[2]);
  if (numbers[0] != 2 && numbers[0] != 3) throw Error(Failure::unsupported, "rigfit does not know oneDNN " + version_);
  is_version_2_ = numbers[0] == 2;
  engine_ = create("dnnl_engine_create", "dnnl_engine_destroy", cpu_engine, size_t{0});
  stream_ = create("dnnl_stream_create", "dnnl_stream_destroy", engine_.get(), in_order);
}

void Api::sgemm(const blas::Call& call) const {
  invoke("dnnl_sgemm", 'N', 'N', call.m, call.n, call.k, 1.0F, call.a, call.k, call.b, call.n, 0.0F, call.c, call.n);
}

Handle Api::layout(int64_t rows, int64_t columns, Number type) const {
  const std::array<int64_t, 12> sizes = {rows, columns};
  if (!is_version_2_)
    return create("dnnl_memory_desc_create_with_tag", "dnnl_memory_desc_destroy", 2, sizes.data(), type_code(type),
                  row_major_tag);
  Handle room = descriptor_room();
  invoke("dnnl_memory_desc_init_by_tag", room.get(), 2, sizes.data(), type_code(type), row_major_tag);
  return room;
}

Matmul Api::matmul(const blas::Call& call) const {
  const Handle a = layout(call.m, call.k, call.input);
  const Handle b = layout(call.k, call.n, call.input);
  const Handle c = layout(call.m, call.n, Number::fp32);
  Handle choice;
  if (is_version_2_) {
    const Handle operation = descriptor_room();
    invoke("dnnl_matmul_desc_init", operation.get(), a.get(), b.get(), none, c.get());
    choice =
        create("dnnl_primitive_desc_create", "dnnl_primitive_desc_destroy", operation.get(), none, engine_.get(), none);
  } else {
    choice = create("dnnl_matmul_primitive_desc_create", "dnnl_primitive_desc_destroy", engine_.get(), a.get(), b.get(),
                    none, c.get(), none);
  }
  const char* kernel = "";
  invoke("dnnl_primitive_desc_query", choice.get(), kernel_name_query, 0, &kernel);
  const auto memory = [&](const Handle& shape, const void* data) {
    return create("dnnl_memory_create", "dnnl_memory_destroy", shape.get(), engine_.get(), data);
  };
  return {kernel, create("dnnl_primitive_create", "dnnl_primitive_destroy", choice.get()),
          std::array{memory(a, call.a), memory(b, call.b), memory(c, call.c)}};
}

void Api::run(const Matmul& matmul) const {
  struct Operand {
    int role;
    void* memory;
  };
  std::array<Operand, 3> operands{};
  for (size_t i = 0; i < operands.size(); ++i) operands[i] = {operand_roles[i], matmul.memories[i].get()};
  invoke("dnnl_primitive_execute", matmul.primitive.get(), stream_.get(), 3, operands.data());
  invoke("dnnl_stream_wait", stream_.get());
}

}  // namespace rigfit::onednn
