#include "tune/kernel/operand.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/format.hpp"
#include "base/random.hpp"
#include "base/units.hpp"
#include "tune/kernel/array_file.hpp"

namespace rigfit::tune {
namespace {

constexpr int64_t guard_bytes = 16 * KiB;
constexpr std::byte ones{0xff};

bool is_poison(std::span<const std::byte> bytes) {
  return std::all_of(bytes.begin(), bytes.end(), [](std::byte byte) { return byte == ones; });
}

}  // namespace

Bytes bytes_of(const Contents& contents, Number type, int64_t count) {
  if (!contents.file.empty()) return read_array_file(contents.file, type);
  const auto width = static_cast<size_t>(bits_of(type) / 8);
  Bytes bytes(static_cast<size_t>(count) * width);
  Random random(static_cast<uint64_t>(contents.seed));
  for (size_t at = 0; at < bytes.size(); at += width) {
    const double number = contents.constant ? *contents.constant : random.between(contents.range[0], contents.range[1]);
    const uint64_t bits = encode_number(type, is_integer(type) ? std::floor(number) : number);
    std::memcpy(&bytes[at], &bits, width);
  }
  return bytes;
}

std::optional<std::string> difference(const Argument& argument, const Bytes& found, const Bytes& expected) {
  if (found == expected) return std::nullopt;
  const auto width = static_cast<size_t>(bits_of(argument.type) / 8);
  if (found.size() != expected.size())
    return formatted("{} has {} elements, and its reference {}", argument.label, argument.count,
                     expected.size() / width);
  const bool is_exact =
      is_integer(argument.type) && argument.rtol == 0 && argument.atol == 0;  // beyond a double's 53 bits
  std::string first;
  int64_t wrong = 0;
  for (size_t i = 0; i < found.size() / width; ++i) {
    if (std::memcmp(&found[i * width], &expected[i * width], width) == 0) continue;
    const double is = number_at(argument.type, found, i);
    const double should = number_at(argument.type, expected, i);
    const bool unwritten = !argument.fill && is_poison(std::span(found).subspan(i * width, width));
    const bool is_close = std::isfinite(should)
                              ? std::abs(is - should) <= argument.atol + argument.rtol * std::abs(should)
                              : std::isnan(is) && std::isnan(should) && !unwritten;
    if ((is_close && !is_exact) || wrong++ > 0) continue;
    first = unwritten ? formatted("[{}] was never written, or came from outside a buffer", i)
                      : formatted("[{}] is {:.9g}, not {:.9g}", i, is, should);
  }
  if (wrong == 0) return std::nullopt;
  return formatted("{} differs in {} of {} elements: {}", argument.label, wrong, argument.count, first);
}

int64_t count_undefined(const Argument& argument, const Bytes& found) {
  const auto width = static_cast<size_t>(bits_of(argument.type) / 8);
  int64_t count = 0;
  for (size_t i = 0; i < found.size() / width; ++i) {
    const bool unwritten = !argument.fill && is_poison(std::span(found).subspan(i * width, width));
    if (unwritten || std::isnan(number_at(argument.type, found, i))) ++count;
  }
  return count;
}

Operand::Operand(Executor& executor, const Argument& argument) : argument_(argument) {
  const Capabilities& capabilities = executor.capabilities();
  require_at_most(argument.bytes(),
                  std::min(capabilities.max_buffer_bytes - 2 * guard_bytes,
                           capabilities.free_bytes / (capabilities.shares_host_memory ? 4 : 1)),
                  "bytes in a buffer");
  buffer_ = executor.allocate(argument.bytes() + 2 * guard_bytes, Memory::device);
  initial_.assign(static_cast<size_t>(argument.bytes() + 2 * guard_bytes), ones);
  if (!argument.fill) return;
  const Bytes contents = bytes_of(*argument.fill, argument.type, argument.count);
  if (std::ssize(contents) != argument.bytes())
    throw InputError(0, "it changed while it was in use", argument.fill->file);
  std::copy(contents.begin(), contents.end(), initial_.begin() + guard_bytes);
}

bool Operand::serves(const Argument& argument) const {
  return argument.type == argument_.type && argument.count == argument_.count && argument.fill == argument_.fill;
}

KernelArgument Operand::as_argument() const { return {buffer_.get(), guard_bytes, argument_.bytes()}; }

void Operand::reset() {
  if (!is_intact_) buffer_->write(0, initial_);
  is_intact_ = argument_.role == Argument::Role::input;
}

Bytes Operand::read_and_check() {
  Bytes all(initial_.size());
  buffer_->read(0, all);
  if (!is_poison(std::span(all).first(guard_bytes)))
    throw StrayWrite("it wrote into the guard zone before " + argument_.label);
  if (!is_poison(std::span(all).last(guard_bytes)))
    throw StrayWrite("it wrote into the guard zone after " + argument_.label);
  if (argument_.role == Argument::Role::input && all != initial_)
    throw Error(Failure::wrong_result, "it wrote to the input " + argument_.label);
  return {all.begin() + guard_bytes, all.end() - guard_bytes};
}

}  // namespace rigfit::tune
