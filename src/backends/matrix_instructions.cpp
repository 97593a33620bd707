#include "backends/matrix_instructions.hpp"

#include "base/format.hpp"

namespace rigfit {

std::string MatrixInstruction::shape() const { return formatted("m{}n{}k{}", m, n, k); }

std::string MatrixInstruction::kernel_name() const {
  return formatted("{}_{}_{}_{}{}{}", split(name, '.').front(), name_of(input), name_of(accumulate), shape(),
                   sparse ? "_sparse" : "", name.ends_with(".block_scale") ? "_scaled" : "");
}

bool MatrixInstruction::takes(Number format) const {
  return input == format || (format == Number::fp8 && input == Number::fp8_fnuz);
}

std::span<const MatrixInstruction> nvidia_matrix_instructions() {
  using enum Number;
  static const std::vector<MatrixInstruction> all = [] {
    std::vector<MatrixInstruction> list = {{"mma.sync", fp16, fp32, 8, 8, 4, false, 32, 4, 4},  // Volta
                                           {"mma.sync", fp16, fp32, 16, 8, 8},                  // Turing
                                           {"mma.sync", fp16, fp16, 16, 8, 8},
                                           {"mma.sync", int8, int32, 8, 8, 16},
                                           {"mma.sync", int4, int32, 8, 8, 32},
                                           {"mma.sync", fp64, fp64, 8, 8, 4},   // A100
                                           {"mma.sync", fp64, fp64, 16, 8, 8},  // Hopper
                                           {"mma.block_scale", fp8, fp32, 16, 8, 32},
                                           {"mma.block_scale", fp4, fp32, 16, 8, 64}};
    // From Ampere on, a row of A is 256 bits in every format.
    for (const auto& [input, accumulate] :
         {std::pair{tf32, fp32}, {fp16, fp32}, {fp16, fp16}, {bf16, fp32}, {fp8, fp32}, {int8, int32}, {int4, int32}}) {
      for (const bool sparse : {false, true}) {
        const int64_t k = (sparse ? 512 : 256) / bits_of(input);
        list.push_back({"mma.sync", input, accumulate, 16, 8, k, sparse});
        if (input != int4 && accumulate != fp16)
          list.push_back({"wgmma", input, accumulate, 64, 128, k, sparse, 128, 1});
      }
    }
    return list;
  }();
  return all;
}

std::span<const MatrixInstruction> amd_matrix_instructions() {
  using enum Number;
  static const std::vector<MatrixInstruction> all = {{"mfma", tf32, fp32, 32, 32, 4, false, 64, 2},
                                                     {"mfma", fp16, fp32, 32, 32, 8, false, 64, 2},
                                                     {"mfma", bf16, fp32, 32, 32, 8, false, 64, 2},
                                                     {"mfma", int8, int32, 32, 32, 8, false, 64, 2},
                                                     {"mfma", int8, int32, 32, 32, 16, false, 64, 2},
                                                     {"mfma", fp8_fnuz, fp32, 32, 32, 16, false, 64, 2},
                                                     {"mfma", fp16, fp32, 32, 32, 16, true, 64, 2},
                                                     {"mfma", bf16, fp32, 32, 32, 16, true, 64, 2},
                                                     {"mfma", int8, int32, 32, 32, 32, true, 64, 2},
                                                     {"wmma", fp16, fp32, 16, 16, 16, false, 32, 4},
                                                     {"wmma", bf16, fp32, 16, 16, 16, false, 32, 4},
                                                     {"wmma", int8, int32, 16, 16, 16, false, 32, 4},
                                                     {"wmma", int4, int32, 16, 16, 16, false, 32, 4},
                                                     {"wmma", fp8, fp32, 16, 16, 16, false, 32, 4},
                                                     {"mfma", fp64, fp64, 16, 16, 4, false, 64, 4},
                                                     // CDNA 4
                                                     {"mfma", fp16, fp32, 32, 32, 16, false, 64, 2},
                                                     {"mfma", bf16, fp32, 32, 32, 16, false, 64, 2},
                                                     {"mfma", int8, int32, 32, 32, 32, false, 64, 2},
                                                     {"mfma", fp8, fp32, 32, 32, 64, false, 64, 2},
                                                     {"mfma", fp16, fp32, 32, 32, 32, true, 64, 2},
                                                     {"mfma", bf16, fp32, 32, 32, 32, true, 64, 2},
                                                     {"mfma", int8, int32, 32, 32, 64, true, 64, 2},
                                                     {"mfma", fp4, fp32, 32, 32, 64, false, 64, 2}};
  return all;
}

}  // namespace rigfit
