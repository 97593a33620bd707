#include "host_instructions.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

namespace standin {
namespace {

using rigfit::Number;

struct Shape {
  size_t m = 0;
  size_t n = 0;
  size_t k = 0;
  size_t kept_k = 0;
  Number accumulate{};
  Number input{};
};

const Shape& shape_of(const char* text) {
  static const std::map<std::string, Number> formats = {
      {"f32", Number::fp32}, {"tf32", Number::tf32}, {"f16", Number::fp16}, {"bf16", Number::bf16},
      {"e4m3", Number::fp8}, {"s32", Number::int32}, {"s8", Number::int8},  {"s4", Number::int4},
      {"f64", Number::fp64}, {"e2m1", Number::fp4}};
  static std::map<const char*, Shape> known;
  const auto [entry, is_new] = known.try_emplace(text);
  Shape& shape = entry->second;
  if (!is_new) return shape;
  std::vector<Number> types;
  for (const std::string& part : rigfit::split(text, '.')) {
    if (formats.contains(part)) types.push_back(formats.at(part));
    static_cast<void>(std::sscanf(part.c_str(), "m%zun%zuk%zu", &shape.m, &shape.n, &shape.k));
  }
  shape.kept_k = rigfit::contains(text, ".sp") ? shape.k / 2 : shape.k;
  shape.accumulate = types.at(0);
  shape.input = types.at(1);
  return shape;
}

size_t count_of(Number format, std::span<const uint32_t> registers) { return registers.size() * 32 / bits_of(format); }

}  // namespace

uint32_t packed_multiply_add(Number format, uint32_t x, uint32_t c) {
  static std::map<std::pair<Number, uint32_t>, std::vector<uint16_t>> tables;
  std::vector<uint16_t>& next = tables[{format, c & 0xffff}];  // both halves of the constant are alike
  for (auto bits = next.size(); bits < 65536; ++bits) {
    const double value = decode_number(format, bits);
    next.push_back(static_cast<uint16_t>(encode_number(format, value * value + decode_number(format, c & 0xffff))));
  }
  return next[x & 0xffff] | uint32_t{next[x >> 16]} << 16;
}

uint32_t add_own_dot(uint32_t x) {
  uint32_t sum = x;
  for (int shift = 0; shift < 32; shift += 8) sum += static_cast<int8_t>(x >> shift) * static_cast<int8_t>(x >> shift);
  return sum;
}

void matrix_step(const char* text, int lanes, std::span<uint32_t> d, std::span<const uint32_t> a,
                 std::span<const uint32_t> b) {
  const Shape& shape = shape_of(text);
  if (shape.k == 4 && shape.input == Number::fp16)
    lanes = 8;  // Volta's instruction is four products, one for each eight lanes
  const size_t a_count = count_of(shape.input, a);
  const size_t b_count = count_of(shape.input, b);
  const size_t d_count = count_of(shape.accumulate, d);
  if (a_count * lanes != shape.m * shape.kept_k || b_count * lanes != shape.k * shape.n ||
      d_count * lanes != shape.m * shape.n)
    std::abort();
  const size_t count = std::max(a_count, b_count);
  const size_t uses = shape.n * a_count / count;
  const size_t width = bits_of(shape.accumulate) / 8;
  for (size_t i = 0; i < count; ++i) {
    const double product =
        number_at(shape.input, std::as_bytes(a), i % a_count) * number_at(shape.input, std::as_bytes(b), i % b_count);
    const uint64_t sum = encode_number(shape.accumulate, number_at(shape.accumulate, std::as_bytes(d), i % d_count) +
                                                             product * static_cast<double>(uses));
    std::memcpy(&std::as_writable_bytes(d)[i % d_count * width], &sum, width);
  }
}

void double_step(const char* text, std::span<double> d, std::span<const double> a, std::span<const double> b) {
  const auto registers_of = [](std::span<const double> numbers) {
    std::vector<uint32_t> registers(2 * numbers.size());
    std::memcpy(registers.data(), numbers.data(), numbers.size_bytes());
    return registers;
  };
  std::vector<uint32_t> sums = registers_of(d);
  matrix_step(text, 32, sums, registers_of(a), registers_of(b));
  std::memcpy(d.data(), sums.data(), d.size_bytes());
}

void warpgroup_step(const char* text, unsigned lane, std::span<uint32_t> d, std::span<const uint32_t> a,
                    const void* shared_memory, uint64_t descriptor) {
  const auto field = [&](int shift) { return (descriptor >> shift & 0x3fff) * 16; };
  const Shape& shape = shape_of(text);
  std::vector<uint32_t> row(shape.k * bits_of(shape.input) / 32);
  for (size_t core = 0; core < row.size() / 4; ++core) {
    const size_t offset = field(0) + core * field(16) + lane / 8 * field(32) + lane % 8 * 16;
    std::memcpy(&row[4 * core], static_cast<const char*>(shared_memory) + offset, 16);
  }
  matrix_step(text, 128, d, a, row);
}

}  // namespace standin
