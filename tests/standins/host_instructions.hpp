#pragma once

#include <cstdint>
#include <span>

#include "base/numbers.hpp"

// Host versions of the instructions that the CUDA kernels write in PTX.
namespace standin {

uint32_t packed_multiply_add(rigfit::Number format, uint32_t x, uint32_t c);
uint32_t add_own_dot(uint32_t x);

// One lane's part of the matrix instruction that `text` names. Lanes exchange nothing, so this is no matrix product,
// but it uses every element as often as one does. It aborts if the registers do not fit the instruction's shape.
void matrix_step(const char* text, int lanes, std::span<uint32_t> d, std::span<const uint32_t> a,
                 std::span<const uint32_t> b);

// The same, with B's row for this lane found through a shared-memory descriptor.
void warpgroup_step(const char* text, unsigned lane, std::span<uint32_t> d, std::span<const uint32_t> a,
                    const void* shared_memory, uint64_t descriptor);

void double_step(const char* text, std::span<double> d, std::span<const double> a, std::span<const double> b);

}  // namespace standin
