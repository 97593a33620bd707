#include "tune/kernel/operand.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/units.hpp"

namespace rigfit::tune {
namespace {

constexpr int64_t guard_bytes = 16 * KiB;
constexpr std::byte ones{0xff};

Extent extent_of(const std::vector<int64_t>& sides) { return {sides[0], sides[1], sides[2]}; }

KernelArgument by_value(const Argument& argument) {
  const uint64_t bits =
      is_integer(argument.type) ? argument.value.integer() : encode_number(argument.type, argument.value.number());
  KernelArgument passed = KernelArgument::of(bits);
  passed.value.resize(static_cast<size_t>(bits_of(argument.type) / 8));
  return passed;
}

}  // namespace

Operand::Operand(Executor& executor, const Argument& argument) : argument_(argument) {
  const Capabilities& capabilities = executor.capabilities();
  require_at_most(argument.bytes(),
                  std::min(capabilities.max_buffer_bytes - 2 * guard_bytes,
                           capabilities.free_bytes / (capabilities.shares_host_memory ? 4 : 1)),
                  "bytes in a buffer");
  buffer_ = executor.allocate(argument.bytes() + 2 * guard_bytes, Memory::device);
  seen_.resize(static_cast<size_t>(argument.bytes() + 2 * guard_bytes));
}

bool Operand::serves(const Argument& argument) const {
  return argument.type == argument_.type && argument.count == argument_.count && argument.fill == argument_.fill;
}

KernelArgument Operand::as_argument() const { return {buffer_.get(), guard_bytes, argument_.bytes()}; }

const SharedBytes& Operand::given() {
  if (given_) return given_;
  Bytes contents = argument_.fill ? bytes_of(*argument_.fill, argument_.type, argument_.count)
                                  : Bytes(static_cast<size_t>(argument_.bytes()), ones);
  if (std::ssize(contents) != argument_.bytes())
    throw InputError(0, "it changed while it was in use", argument_.fill->file);
  return given_ = std::make_shared<const Bytes>(std::move(contents));
}

void Operand::load(const SharedBytes& contents) {
  const bool was_checked = std::exchange(is_checked_, false);
  if (!was_checked) {
    const Bytes guard(guard_bytes, ones);
    buffer_->write(0, guard);
    buffer_->write(guard_bytes + argument_.bytes(), guard);
  }
  if (!was_checked || contents != loaded_ || argument_.role != Argument::Role::input)
    buffer_->write(guard_bytes, *contents);
  loaded_ = contents;
}

ByteView Operand::read_and_check() {
  is_checked_ = false;
  buffer_->read(0, seen_);
  const ByteView all = seen_;
  if (!is_poison(all.first(guard_bytes))) throw StrayWrite("it wrote into the guard zone before " + argument_.label);
  if (!is_poison(all.last(guard_bytes))) throw StrayWrite("it wrote into the guard zone after " + argument_.label);
  const ByteView contents = all.subspan(guard_bytes, loaded_->size());
  if (argument_.role == Argument::Role::input && std::memcmp(contents.data(), loaded_->data(), contents.size()) != 0)
    throw Error(Failure::wrong_result, "it wrote to the input " + argument_.label);
  is_checked_ = true;
  return contents;
}

void Operands::fit(Executor& executor, const Candidate& candidate, const Operands* lender) {
  arguments_ = candidate.arguments;
  leaves_inputs_ = false;
  buffers_.resize(arguments_.size());
  dispatch_ = {extent_of(candidate.grid), extent_of(candidate.block), {}, candidate.shared_bytes};
  if (!candidate.cluster.empty()) dispatch_.cluster = extent_of(candidate.cluster);
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = arguments_[i];
    if (!argument.is_buffer()) {
      dispatch_.arguments.push_back(argument.role == Argument::Role::value ? by_value(argument)
                                                                           : KernelArgument{.bytes = argument.bytes()});
      continue;
    }
    if (lender != nullptr && lender->buffers_[i]->serves(argument)) buffers_[i] = lender->buffers_[i];
    if (buffers_[i] && !buffers_[i]->serves(argument)) buffers_[i].reset();
    if (!buffers_[i]) buffers_[i] = std::make_shared<Operand>(executor, argument);
    dispatch_.arguments.emplace_back(buffers_[i]->as_argument()).tensor_map = argument.tensor_map;
  }
}

int64_t Operands::bytes() const {
  int64_t all = 0;
  for (const Argument& argument : arguments_) all += argument.is_buffer() ? argument.bytes() : 0;
  return all;
}

void Operands::load(const Inputs& inputs, bool keeps_outputs) {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (!buffers_[i]) continue;
    const SharedBytes& contents = inputs[i] ? inputs[i] : given(i);
    const bool is_kept = arguments_[i].role == Argument::Role::input
                             ? leaves_inputs_ && buffers_[i]->holds(contents)
                             : keeps_outputs && arguments_[i].role == Argument::Role::output && !arguments_[i].fill;
    if (is_kept) {
      buffers_[i]->keep();
    } else {
      buffers_[i]->load(contents);
    }
  }
}

Operands::Outputs Operands::read_and_check() {
  Outputs outputs;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (!buffers_[i] || (leaves_inputs_ && arguments_[i].role == Argument::Role::input)) continue;
    const ByteView contents = buffers_[i]->read_and_check();
    if (arguments_[i].role == Argument::Role::output) outputs[i] = contents;
  }
  return outputs;
}

}  // namespace rigfit::tune
