#include "tune/kernel/gate.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/cleanup.hpp"
#include "base/format.hpp"
#include "base/units.hpp"

namespace rigfit::tune {
namespace {

constexpr size_t ordinary_sets = 2;
constexpr int64_t max_kept_bytes = 256 * MiB;  // of an unusual set; a larger one is made again for each candidate

void with_preface(const std::string& preface, const std::function<void()>& check) try {
  check();
} catch (const StrayWrite& error) {
  throw StrayWrite(preface + error.what());
} catch (const Error& error) {
  if (error.failure() != Failure::wrong_result) throw;
  throw Error(Failure::wrong_result, preface + error.what());
}

// A NaN matches a NaN, so where the reference has none but those, any candidate that computes nothing would pass.
void vet_reference(const Argument& output, ByteView found, Strings& warnings) {
  const auto width = static_cast<size_t>(bits_of(output.type) / 8);
  int64_t undefined = 0;
  for (size_t i = 0; i < found.size() / width; ++i) {
    const bool unwritten = !output.fill && is_poison(found.subspan(i * width, width));
    if (unwritten || std::isnan(number_at(output.type, found, i))) ++undefined;
  }
  const char* state = is_integer(output.type) ? "unwritten or with every bit set" : "unwritten or NaN";
  if (undefined == output.count)
    throw Error(Failure::wrong_result, formatted("it leaves all of {} {}", output.label, state));
  if (undefined > 0)
    warnings.push_back(
        formatted("leaves {} of the {} elements of {} {}, and a candidate passes only if it does the same", undefined,
                  output.count, output.label, state));
}

bool changes_an_output(InputSet& set, Operands& operands) {
  const Operands::Inputs& inputs = set.inputs_for(operands.arguments());
  return std::any_of(set.expected.begin(), set.expected.end(), [&](const auto& answer) {
    const auto& [position, expected] = answer;
    return expected.bytes != *(inputs[position] ? inputs[position] : operands.given(position));
  });
}

void drop_if_large(InputSet& set, const Operands& operands) {
  if (operands.bytes() > max_kept_bytes) set = InputSet{set.kind, set.draws};
}

struct Mismatch {
  std::string message;
  bool may_be_rounding = false;
};

std::optional<Mismatch> first_mismatch(InputSet& set, const std::vector<Argument>& arguments,
                                       const Operands::Outputs& outputs) {
  for (const auto& [position, found] : outputs) {
    const Argument& output = arguments[position];
    InputSet::Expected& expected = set.expected.at(position);
    if (output.expect && found.size() != expected.bytes.size()) continue;  // its size is up to the configuration
    const auto equals = [&found = found](const Bytes& bytes) {
      return bytes.size() == found.size() && std::memcmp(bytes.data(), found.data(), found.size()) == 0;
    };
    if (equals(expected.bytes) || equals(expected.accepted)) continue;
    // The answer to inputs that will come again could be written into the next candidate.
    const bool may_tell = set.kind != InputKind::given;
    if (auto how = difference(output, found, expected.bytes, expected.tolerance, may_tell))
      return Mismatch{std::move(*how), is_derived(output, is_unusual(set.kind))};
    if (!is_unusual(set.kind)) expected.accepted.assign(found.begin(), found.end());
  }
  return std::nullopt;
}

}  // namespace

Circumstances KernelGate::circumstances(const InputSet& set, const std::vector<Argument>& arguments,
                                        size_t position) const {
  const Argument& output = arguments[position];
  Circumstances result{.is_unusual = is_unusual(set.kind), .has_reference = reference_.has_value()};
  for (const Argument& argument : arguments) {
    if (argument.role == Argument::Role::input)
      result.terms = std::max(result.terms, static_cast<double>(argument.count) / static_cast<double>(output.count));
  }
  if (counted_terms_ && counted_terms_->contains(position))
    result.terms = std::max(result.terms, counted_terms_->at(position));
  if (result.is_unusual) result.ordinary_size = typical_size(output.type, ordinary_[0].expected.at(position).bytes);
  if (set.kind == InputKind::negative) result.size_with_both_signs = sizes_with_both_signs_.at(position);
  return result;
}

void KernelGate::derive_tolerances(InputSet& set, const std::vector<Argument>& arguments) const {
  for (auto& [position, expected] : set.expected)
    expected.tolerance = tolerance_for(arguments[position], expected.bytes, circumstances(set, arguments, position));
}

void KernelGate::answer(InputSet& set) {
  const std::vector<Argument>& arguments = reference_->operands().arguments();
  for (const auto& [position, found] : reference_->run(set)) {
    if (set.kind != InputKind::given || !arguments[position].expect)
      set.expected[position].bytes.assign(found.begin(), found.end());
  }
  derive_tolerances(set, arguments);
}

void KernelGate::read_expectations(const std::vector<Argument>& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& output = arguments[i];
    if (output.role != Argument::Role::output || !output.expect) continue;
    InputSet::Expected& expected = given_.expected[i];
    if (std::ssize(expected.bytes) == output.bytes()) continue;
    expected = {bytes_of(*output.expect, output.type, output.count)};
    if (std::ssize(expected.bytes) != output.bytes())
      throw InputError(0, "it changed while it was in use", output.expect->file);
    expected.tolerance = tolerance_for(output, expected.bytes, circumstances(given_, arguments, i));
  }
}

// This takes a dozen launches of the reference, so it waits until an answer is beyond the plain tolerance.
void KernelGate::widen(InputSet& set) {
  const std::vector<Argument>& arguments = reference_->operands().arguments();
  set.has_spread = true;
  if (!counted_terms_) counted_terms_ = reference_->count_terms(set_of_turn(0));
  derive_tolerances(set, arguments);
  double share = 0;
  for (const auto& [position, expected] : set.expected)
    share = std::max(share, nudge_for(arguments[position], expected.tolerance));
  ReferenceKernel::Movement movement = reference_->movement(set, share);
  std::optional<std::map<size_t, std::vector<double>>> drift;
  for (auto& [position, moved] : movement.farthest) {
    const Argument& output = arguments[position];
    InputSet::Expected& expected = set.expected.at(position);
    if (!is_derived(output, is_unusual(set.kind)) || std::ssize(expected.bytes) != output.bytes()) continue;
    Circumstances known = circumstances(set, arguments, position);
    known.input_size = movement.input_size;
    add_spread(expected.tolerance, output, expected.bytes, std::move(moved), movement.nudge, known);
    if (!may_drift(output, known)) continue;
    if (!drift) drift = reference_->drift(set);
    if (drift->contains(position)) add_drift(expected.tolerance, output, expected.bytes, drift->at(position), known);
  }
}

void KernelGate::compare(InputSet& set, Operands& operands) {
  Operands::Outputs outputs = operands.read_and_check();
  auto mismatch = first_mismatch(set, operands.arguments(), outputs);
  if (mismatch && mismatch->may_be_rounding && reference_ && !set.has_spread) {
    std::map<size_t, Bytes> copies;  // the reference shares the buffers
    for (auto& [position, found] : outputs) found = copies[position] = Bytes(found.begin(), found.end());
    widen(set);
    mismatch = first_mismatch(set, operands.arguments(), outputs);
  }
  if (mismatch) throw Error(Failure::wrong_result, mismatch->message);
}

void KernelGate::launch_and_compare(Kernel& kernel, Operands& operands, InputSet& set, bool keeps_outputs) {
  operands.load(set.inputs_for(operands.arguments()), keeps_outputs);
  kernel.launch();
  executor_.wait();
  compare(set, operands);
}

Strings KernelGate::adopt_reference(std::unique_ptr<Kernel> kernel, const Candidate& candidate,
                                    const std::vector<InputKind>& left_out) {
  const std::vector<Argument>& arguments = candidate.arguments;
  ReferenceKernel& reference = reference_.emplace(executor_, std::move(kernel), candidate);
  const auto any = [&](const auto& holds) { return std::any_of(arguments.begin(), arguments.end(), holds); };
  const bool has_random = any([](const Argument& one) { return one.fill && one.fill->is_random(); });
  const bool has_expect = any([](const Argument& one) { return one.expect.has_value(); });
  uses_given_ =
      !has_random || has_expect || any([](const Argument& one) { return one.fill && one.fill->has_own_seed; });
  if (uses_given_) answer(given_);
  read_expectations(arguments);
  if (has_expect) compare(given_, reference.operands());
  for (size_t i = 0; has_random && i < ordinary_sets; ++i) answer(ordinary_.emplace_back(reference.ordinary_set()));

  Strings warnings;
  for (const auto& [position, expected] : (uses_given_ ? given_ : ordinary_[0]).expected) {
    if (!arguments[position].expect) vet_reference(arguments[position], expected.bytes, warnings);
  }

  // The outputs now hold the answer to the last turn.
  Operands& operands = reference.operands();
  operands.load(set_of_turn(0).inputs_for(arguments), true);
  reference.kernel().launch();
  executor_.wait();
  ignores_old_outputs_ = !first_mismatch(set_of_turn(0), arguments, operands.read_and_check());

  const auto note_sizes = [&](const InputSet& set) {
    for (const auto& [position, expected] : set.expected)
      sizes_with_both_signs_[position] = upper_size(arguments[position].type, expected.bytes);
  };
  note_sizes(set_of_turn(0));
  bool does_work = has_expect || changes_an_output(set_of_turn(0), operands);
  for (const InputKind kind : unusual_kinds) {
    if (!has_random || std::find(left_out.begin(), left_out.end(), kind) != left_out.end()) continue;
    announce_(kind);
    if (auto set = reference.unusual_set(kind, ordinary_[0])) {
      derive_tolerances(*set, arguments);
      if (kind == InputKind::large) note_sizes(*set);
      does_work = does_work || changes_an_output(*set, operands);
      drop_if_large(unusual_.emplace_back(std::move(*set)), operands);
    }
  }
  announce_(InputKind::ordinary);
  if (!does_work && !set_of_turn(0).expected.empty())
    throw Error(Failure::wrong_result,
                "it leaves every output as it was filled, so a kernel that does nothing would win; name another "
                "reference, or give 'expect' if that is the right answer");
  return warnings;
}

void KernelGate::check_ordinary(Kernel& kernel, Operands& operands) {
  read_expectations(operands.arguments());
  if (uses_given_) launch_and_compare(kernel, operands, given_);
  if (!ordinary_.empty()) launch_and_compare(kernel, operands, ordinary_.back());
  if (!ignores_old_outputs_) return;
  with_preface("with an earlier answer in its outputs, ",
               [&] { launch_and_compare(kernel, operands, set_of_turn(0), true); });
}

void KernelGate::check_unusual(Kernel& kernel, Operands& operands) {
  for (InputSet& set : unusual_) {
    announce_(set.kind);
    if (set.expected.empty()) answer(set);
    const Cleanup free_memory([&] { drop_if_large(set, operands); });
    launch_and_compare(kernel, operands, set);
  }
  announce_(InputKind::ordinary);
}

void KernelGate::load_turn(Operands& operands, size_t turn) {
  operands.load(set_of_turn(turn).inputs_for(operands.arguments()));
}

void KernelGate::check_turn(Operands& operands, size_t turn) {
  with_preface("in a timed launch, ", [&] { compare(set_of_turn(turn), operands); });
}

}  // namespace rigfit::tune
