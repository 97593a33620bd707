#include "hardware/architecture.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "hardware/cuda_target.hpp"

namespace rigfit {
namespace {

bool is_named(const Device& device, const Strings& models) {
  std::string name = uppercase(device.name);
  std::replace(name.begin(), name.end(), '-', ' ');
  const Strings parts = words(name);
  return std::any_of(parts.begin(), parts.end(), [&](const std::string& part) { return has(models, part); });
}

// Turing's smaller chips have neither kind of core, and no attribute tells. Only the name does.
void settle_turing(Architecture& row, const Device& device) {
  if (is_named(device, {"RTX", "T4", "T4G"})) return;
  row.matrix.reset();
  row.ray_tracing.reset();
  if (is_named(device, {"GTX", "T400", "T600", "T1000"})) {
    row.matrix.emplace();
    row.ray_tracing.emplace();
  }
}

}  // namespace

const Architecture* find_architecture(std::string_view target) {
  const auto cuda = CudaTarget::parse(target);
  const std::string name = cuda ? CudaTarget{cuda->sm}.name() : lowercase(trim(target.substr(0, target.find(':'))));
  for (const Architecture& row : all_architectures()) {
    if (row.name == name) return &row;
  }
  return nullptr;
}

std::optional<Architecture> architecture_of(const Device& device) {
  const Architecture* found = device.is_gpu() ? find_architecture(device.arch) : nullptr;
  if (found == nullptr) return std::nullopt;
  Architecture row = *found;
  if (row.name == "sm_75") settle_turing(row, device);
  if (!row.matrix) return row;
  if (is_named(device, {"GEFORCE"})) {
    for (auto& [format, rate] : row.matrix->rates) {
      if (!format.starts_with("int")) rate /= 2;  // GeForce accumulates in fp32 at half the rate
    }
  }
  // These are rated well below their siblings of the same size.
  if (is_named(device, {"L40", "A10G"})) row.matrix->rates = row.matrix->rates_into_fp16 = {};
  return row;
}

void describe(Fields& fields, UnitLimits& limits) {
  fields.required("warp_size", limits.warp_size);
  fields.required("schedulers", limits.schedulers);
  fields.required("warps", limits.warps);
  fields.required("blocks", limits.blocks);
  fields.optional("single_warp_blocks", limits.single_warp_blocks);
  fields.required("threads_per_block", limits.threads_per_block);
  fields.required("registers", limits.registers);
  fields.required("registers_per_block", limits.registers_per_block);
  fields.required("registers_per_thread", limits.registers_per_thread);
  fields.required("register_step", limits.register_step);
  fields.required("shared_bytes", limits.shared_bytes);
  fields.required("shared_bytes_per_block", limits.shared_bytes_per_block);
  fields.required("reserved_shared_bytes", limits.reserved_shared_bytes);
  fields.required("shared_step_bytes", limits.shared_step_bytes);
}

void describe(Fields& fields, MatrixUnits& units) {
  fields.required("present", units.present);
  if (fields.is_writing() && !units.present) return;
  fields.optional("generation", units.generation);
  fields.optional("formats", units.formats);
  fields.defaulted("sparse_formats", units.sparse_formats);
  fields.optional("rates", units.rates);
  fields.optional("rates_into_fp16", units.rates_into_fp16);
}

void describe(Fields& fields, RayUnits& units) {
  fields.required("present", units.present);
  fields.optional("generation", units.generation);
  fields.optional("features", units.features);
}

void describe(Fields& fields, Architecture& architecture) {
  std::string origin = "table";
  fields.defaulted("origin", origin);
  fields.required("name", architecture.name);
  fields.required("family", architecture.family);
  fields.required("unit", architecture.unit);
  fields.required("limits", architecture.limits);
  fields.optional("shared_banks", architecture.shared_banks);
  fields.optional("vector_rates", architecture.vector_rates);
  fields.optional("matrix", architecture.matrix);
  fields.optional("ray_tracing", architecture.ray_tracing);
  fields.optional("encoder_generation", architecture.encoder_generation);
  fields.optional("decoder_generation", architecture.decoder_generation);
  fields.optional("sources", architecture.sources);
}

}  // namespace rigfit
