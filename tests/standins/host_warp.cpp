#include "host_warp.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <deque>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "host_kernels.hpp"

namespace standin {
namespace {

using Chunk = std::array<uint16_t, 8>;

struct Copy {
  unsigned to;
  Chunk data;
};

// What a lane shows its warp. There are two in turn, since a lane may reach the next instruction before the others
// have read this one's.
struct Offer {
  unsigned address;
  std::array<float, 8> a;
  std::array<float, 4> b;
};

struct Lane {
  std::array<Offer, 2> offers;
  unsigned turn = 0;
  std::vector<Copy> open;
  std::deque<std::vector<Copy>> committed;
};

std::vector<Chunk> shared;
std::vector<Lane> lanes;

Chunk& chunk_at(unsigned address) {
  if (address % sizeof(Chunk) != 0) std::abort();
  return shared.at(address / sizeof(Chunk));
}

// Tensor cores round their sums toward zero.
float truncated(double sum) {
  const auto nearest = static_cast<float>(sum);
  return std::abs(nearest) > std::abs(sum) ? std::nextafter(nearest, 0.0F) : nearest;
}

// Returns a function from a lane's number to its offer.
auto exchange(const Offer& offer) {
  const unsigned thread = thread_index.x;
  const unsigned turn = lanes[thread].turn ^= 1;
  lanes[thread].offers[turn] = offer;
  wait_for_warp();
  return [=](unsigned lane) -> const Offer& { return lanes[thread / 32 * 32 + lane].offers[turn]; };
}

}  // namespace

void* dynamic_shared() { return shared.data(); }

void start_block(unsigned shared_bytes) {
  Chunk poison;
  poison.fill(0xffff);
  shared.assign(shared_bytes / sizeof(Chunk), poison);
  if (shared_bytes > 0) lanes.assign(block_size.x, {});
}

float from_fp16(unsigned short bits) { return static_cast<float>(decode_number(rigfit::Number::fp16, bits)); }

// Lanes 8i to 8i + 7 name the rows of matrix i. A lane gets two neighbours of row lane / 4, or of that column.
void load_matrices(const char* instruction, unsigned* registers, unsigned address) {
  const bool transposed = rigfit::contains(instruction, ".trans");
  const unsigned lane = thread_index.x % 32;
  const auto of = exchange({.address = address});
  for (unsigned matrix = 0; matrix < 4; ++matrix) {
    const auto element = [&](unsigned along) -> unsigned {
      return chunk_at(of(8 * matrix + (transposed ? along : lane / 4)).address)[transposed ? lane / 4 : along];
    };
    registers[matrix] = element(lane % 4 * 2) | element(lane % 4 * 2 + 1) << 16;
  }
}

// With group = lane / 4 and pair = lane % 4 * 2, element i of a lane is
//   of A: row group + 8 * (i / 2 % 2), column pair + i % 2 + 8 * (i / 4)
//   of B: row pair + i % 2 + 8 * (i / 2), column group
//   of C: row group + 8 * (i / 2), column pair + i % 2
void multiply_matrices(const char* instruction, float* sums, const unsigned* a, const unsigned* b) {
  const unsigned depth = rigfit::contains(instruction, "m16n8k16") ? 16 : 8;
  const bool is_bf16 = rigfit::contains(instruction, ".bf16");
  const auto element = [&](const unsigned* registers, unsigned i) {
    const auto bits = static_cast<uint16_t>(registers[i / 2] >> (i % 2 * 16));
    return is_bf16 ? std::bit_cast<float>(uint32_t{bits} << 16) : from_fp16(bits);
  };
  Offer offer{};
  for (unsigned i = 0; i < depth / 2; ++i) offer.a[i] = element(a, i);
  for (unsigned i = 0; i < depth / 4; ++i) offer.b[i] = element(b, i);
  const unsigned lane = thread_index.x % 32;
  const auto of = exchange(offer);
  for (unsigned i = 0; i < 4; ++i) {
    const unsigned column = lane % 4 * 2 + i % 2;
    double sum = sums[i];
    for (unsigned k = 0; k < depth; ++k) {
      sum += double{of(lane / 4 * 4 + k % 8 / 2).a[k / 8 * 4 + i / 2 * 2 + k % 2]} *
             of(column * 4 + k % 8 / 2).b[k / 8 * 2 + k % 2];
    }
    sums[i] = truncated(sum);
  }
}

void copy_async(unsigned to, const void* from, int bytes) {
  if (bytes < 0 || bytes > 16 || reinterpret_cast<uintptr_t>(from) % 16 != 0) std::abort();
  chunk_at(to).fill(0xffff);
  Copy& copy = lanes[thread_index.x].open.emplace_back(Copy{to, {}});
  std::memcpy(copy.data.data(), from, bytes);
}

void commit_copies() {
  Lane& lane = lanes[thread_index.x];
  lane.committed.emplace_back().swap(lane.open);
}

void wait_for_copies(unsigned pending) {
  for (auto& groups = lanes[thread_index.x].committed; groups.size() > pending; groups.pop_front()) {
    for (const Copy& copy : groups.front()) chunk_at(copy.to) = copy.data;
  }
}

}  // namespace standin
