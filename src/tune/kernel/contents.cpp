#include "tune/kernel/contents.hpp"

#include <cmath>
#include <cstring>

#include "base/random.hpp"
#include "tune/kernel/array_file.hpp"

namespace rigfit::tune {
namespace {

class ElementFormula final : public expr::Scope {
 public:
  ElementFormula(const std::string& formula, const Place& place) : expression_(formula, names(), place) {}

  const Value& at(expr::Slot /*slot*/) override { return index_; }

  double element(size_t index) {
    index_ = static_cast<int64_t>(index);
    const Value result = expression_.value(*this);
    if (result.is_bool()) return result.flag() ? 1 : 0;
    if (!result.is_number()) throw expression_.place().error("the formula of an array must give numbers");
    return result.number();
  }

 private:
  static expr::Names names() {
    const auto find = [](std::string_view name) {
      return name == "i" ? std::optional(expr::Names::Binding{0}) : std::nullopt;
    };
    return {find, [] { return Strings{"i"}; }};
  }

  Expression expression_;
  Value index_;
};

}  // namespace

Bytes bytes_of(const Contents& contents, Number type, int64_t count) {
  if (!contents.file.empty()) return read_array_file(contents.file, type);
  Bytes bytes(static_cast<size_t>(count * bits_of(type) / 8));
  std::optional<ElementFormula> formula;
  if (!contents.formula.empty()) formula.emplace(contents.formula, Place{});
  Random random(static_cast<uint64_t>(contents.seed));
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    put_number(type, bytes, i,
               formula             ? formula->element(i)
               : contents.constant ? *contents.constant
                                   : random.between(contents.range[0], contents.range[1]));
  }
  return bytes;
}

void require_element_formula(const std::string& formula, const Place& place) {
  ElementFormula(formula, place).element(0);
}

void put_number(Number type, Bytes& bytes, size_t index, double number) {
  // The usual two types are several times quicker this way.
  const auto put = [&](auto element) { std::memcpy(&bytes[index * sizeof element], &element, sizeof element); };
  if (type == Number::fp32) return put(static_cast<float>(number));
  if (type == Number::int32 && std::abs(number) < 0x1p30) {
    const auto whole = static_cast<int32_t>(number);
    return put(whole > number ? whole - 1 : whole);
  }
  const auto width = static_cast<size_t>(bits_of(type) / 8);
  const uint64_t bits = encode_number(type, is_integer(type) ? std::floor(number) : number);
  std::memcpy(&bytes[index * width], &bits, width);
}

bool is_poison(ByteView bytes) {
  return bytes.empty() ||
         (bytes.front() == std::byte{0xff} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

FloatLimits limits_of(Number type) {
  switch (type) {
    case Number::fp64: return {0x1p-52, 0x1p-1022, 0x1p1023};
    case Number::fp16: return {0x1p-10, 0x1p-14, 65504};
    case Number::bf16: return {0x1p-7, 0x1p-126, 0x1p127};
    case Number::fp8: return {0x1p-3, 0x1p-6, 448};
    case Number::fp8_e5m2: return {0x1p-2, 0x1p-14, 57344};
    case Number::fp8_fnuz: return {0x1p-3, 0x1p-7, 240};
    default: return {0x1p-23, 0x1p-126, 0x1p127};
  }
}

}  // namespace rigfit::tune
