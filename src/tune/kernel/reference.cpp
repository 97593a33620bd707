#include "tune/kernel/reference.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace rigfit::tune {
namespace {

uint64_t unforeseeable_seed() {
  std::random_device device;
  const uint64_t upper = device();
  return upper << 32 | device();
}

// Integers are taken for plain data only where there is nothing for them to index: they are the one input, and each
// other buffer is an output with one element, or with one for each of theirs, or for each value of a byte.
// Signed bytes are quantised numbers, unless some buffer is just the size for their ordinary values to index.
bool may_be_index(const std::vector<Argument>& arguments, size_t position) {
  const Argument& own = arguments[position];
  const bool is_byte = bits_of(own.type) == 8;
  return is_integer(own.type) && std::any_of(arguments.begin(), arguments.end(), [&](const Argument& other) {
           if (&other == &own || !other.is_buffer()) return false;
           if (is_byte && !is_unsigned(own.type)) return other.count >= 100 && other.count < 256;
           const bool has_data = other.fill && !other.fill->constant;
           const bool is_no_table = other.count == 1 || other.count == own.count || (is_byte && other.count == 256);
           return other.role != Argument::Role::output || has_data || !is_no_table;
         });
}

// Not finite, or so large that a sum in another order may overflow on the way.
int64_t count_near_overflow(const Argument& output, const Bytes& bytes) {
  if (is_integer(output.type)) return 0;
  const double limit = limits_of(output.type).max / 16;
  int64_t count = 0;
  for (size_t i = 0; i < static_cast<size_t>(output.count); ++i)
    count += std::abs(number_at(output.type, bytes, i)) <= limit ? 0 : 1;
  return count;
}

// 0 where either is not finite.
double distance_at(Number type, ByteView one, ByteView other, size_t index) {
  const double distance = std::abs(number_at(type, one, index) - number_at(type, other, index));
  return std::isfinite(distance) ? distance : 0;
}

}  // namespace

ReferenceKernel::ReferenceKernel(Executor& executor, std::unique_ptr<Kernel> kernel, const Candidate& candidate)
    : executor_(executor), kernel_(std::move(kernel)), random_(unforeseeable_seed()) {
  operands_.fit(executor, candidate);
  kernel_->bind(operands_.dispatch());
  for (size_t i = 0; i < candidate.arguments.size(); ++i) {
    const Argument& argument = candidate.arguments[i];
    if (!argument.fill || argument.fill->constant || is_integer(argument.type)) continue;
    nudgeable_.push_back(i);
    least_nudge_ = std::max(least_nudge_, limits_of(argument.type).epsilon);
  }
}

Operands::Outputs ReferenceKernel::run(const Operands::Inputs& inputs) {
  operands_.load(inputs);
  kernel_->launch();
  executor_.wait();
  return operands_.read_and_check();
}

Operands::Outputs ReferenceKernel::run(InputSet& set) { return run(set.inputs_for(operands_.arguments())); }

std::map<size_t, Bytes> ReferenceKernel::answers_to(InputSet& set) {
  std::map<size_t, Bytes> answers;
  for (const auto& [position, found] : run(set)) answers[position].assign(found.begin(), found.end());
  return answers;
}

InputSet ReferenceKernel::ordinary_set() {
  InputSet set{InputKind::ordinary};
  for (const Argument& argument : operands_.arguments()) {
    Draw& draw = set.draws.emplace_back();
    if (argument.fill && argument.fill->is_random())
      draw = {InputKind::ordinary, argument.fill->range[0], argument.fill->range[1], random_.next(), argument.count};
  }
  return set;
}

bool ReferenceKernel::has_room(const std::map<size_t, Bytes>& answers, const InputSet& ordinary) const {
  return std::all_of(answers.begin(), answers.end(), [&](const auto& answer) {
    const Argument& output = operands_.arguments()[answer.first];
    const int64_t count = count_near_overflow(output, answer.second);
    return count == 0 || count <= count_near_overflow(output, ordinary.expected.at(answer.first).bytes);
  });
}

// Such as the place of the largest among equal zeros, where more than one answer is right.
bool ReferenceKernel::rests_on_ties(const InputSet& set) {
  const std::vector<Argument>& arguments = operands_.arguments();
  const auto may_hold_places = [](const Argument& argument) {
    return argument.role == Argument::Role::output && is_integer(argument.type);
  };
  if (!has_zeros(set.kind) || nudgeable_.empty() || std::none_of(arguments.begin(), arguments.end(), may_hold_places))
    return false;
  const auto with_ties_broken = [&] {
    InputSet broken{set.kind, set.draws};
    for (Draw& draw : broken.draws) draw.tie_seed = random_.next();
    auto answers = answers_to(broken);
    std::erase_if(answers, [&](const auto& answer) { return !may_hold_places(arguments[answer.first]); });
    return answers;
  };
  const auto first = with_ties_broken();
  return first != with_ties_broken() || first != with_ties_broken();
}

// Then no input is an index. Two sets are mixed at random, and each element must get the answer of the set it came
// from.
bool ReferenceKernel::works_element_by_element(int64_t count) {
  constexpr int64_t min_count = 64;  // so that no mixture passes by luck
  const std::vector<Argument>& arguments = operands_.arguments();
  if (count < min_count) return false;
  for (const Argument& argument : arguments) {
    if (!argument.is_buffer()) continue;
    if (argument.count != count) return false;
    if (argument.fill && !argument.fill->is_random() && !argument.fill->constant) return false;
  }
  const uint64_t seed = random_.next();
  const auto mixed = [&](Bytes bytes, const Bytes& others) {
    const int64_t width = std::ssize(bytes) / count;
    Random coin(seed);
    for (int64_t i = 0; i < count; ++i) {
      if (coin.below(2) == 0) std::copy_n(others.begin() + i * width, width, bytes.begin() + i * width);
    }
    return bytes;
  };
  InputSet one = ordinary_set();
  InputSet other = ordinary_set();
  Operands::Inputs inputs(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].is_buffer())
      inputs[i] = std::make_shared<const Bytes>(mixed(contents(one, i), contents(other, i)));
  }
  const auto answers = answers_to(one);
  const auto other_answers = answers_to(other);
  const Operands::Outputs outputs = run(inputs);
  return std::all_of(outputs.begin(), outputs.end(), [&](const auto& output) {
    const Bytes expected = mixed(answers.at(output.first), other_answers.at(output.first));
    return std::equal(expected.begin(), expected.end(), output.second.begin());
  });
}

bool ReferenceKernel::may_hold_indices(size_t position) {
  const std::vector<Argument>& arguments = operands_.arguments();
  if (!arguments[position].is_buffer() || !may_be_index(arguments, position)) return false;
  if (!is_elementwise_) is_elementwise_ = works_element_by_element(arguments[position].count);
  return !*is_elementwise_;
}

std::optional<InputSet> ReferenceKernel::tried(InputKind kind, const std::vector<Draw>& draws,
                                               const InputSet& ordinary) {
  InputSet set{kind, draws};
  auto answers = answers_to(set);
  if (!has_room(answers, ordinary) || rests_on_ties(set)) return std::nullopt;
  for (auto& [position, bytes] : answers) set.expected[position].bytes = std::move(bytes);
  if (kind == InputKind::signs) signed_draws_ = draws;
  return set;
}

std::optional<InputSet> ReferenceKernel::unusual_set(InputKind kind, const InputSet& ordinary) {
  const std::vector<Argument>& arguments = operands_.arguments();
  std::vector<Draw> plain = ordinary_set().draws;
  for (size_t i = 0; i < signed_draws_.size(); ++i) {
    if (signed_draws_[i].kind == InputKind::signs) plain[i].low = -plain[i].high;
  }
  const auto variations = [&](bool is_mild) {
    std::vector<std::pair<size_t, Draw>> all;
    for (size_t i = 0; i < plain.size(); ++i) {
      if (const auto draw = varied(arguments[i], plain[i], kind, is_mild, may_hold_indices(i)))
        all.emplace_back(i, *draw);
    }
    // Products of huge numbers have rounding errors that overflow an exponential, so only the largest buffer gets them.
    std::stable_sort(all.begin(), all.end(),
                     [](const auto& a, const auto& b) { return a.second.count > b.second.count; });
    if (kind == InputKind::huge && !all.empty()) all.resize(1);
    return all;
  };

  for (const bool is_mild : {false, true}) {
    const auto all = variations(is_mild);
    std::vector<Draw> draws = plain;
    for (const auto& [position, draw] : all) draws[position] = draw;
    if (auto set = all.empty() ? std::nullopt : tried(kind, draws, ordinary)) return set;
  }
  // One buffer, such as a variance, may have a narrower domain than the others.
  std::optional<InputSet> widest;
  const auto all = variations(false);
  for (size_t i = 0; all.size() > 1 && i < all.size(); ++i) {
    std::vector<Draw> draws = widest ? widest->draws : plain;
    draws[all[i].first] = all[i].second;
    if (auto set = tried(kind, draws, ordinary)) widest = std::move(set);
  }
  return widest;
}

const Bytes& ReferenceKernel::contents(InputSet& set, size_t position) {
  const SharedBytes& drawn = set.inputs_for(operands_.arguments())[position];
  return drawn ? *drawn : *operands_.given(position);
}

Operands::Outputs ReferenceKernel::run_nudged(InputSet& set, const Nudge& nudge) {
  Operands::Inputs inputs = set.inputs_for(operands_.arguments());
  Random seeds(nudge.seed.value_or(0));
  for (const size_t i : nudgeable_) {
    const Nudge own{nudge.share, nudge.seed ? std::optional(seeds.next()) : std::nullopt};
    inputs[i] = std::make_shared<const Bytes>(nudged(operands_.arguments()[i], contents(set, i), own));
  }
  return run(inputs);
}

// A sum of n terms moves sqrt(n) times as far when they all move the same way as when they move at random.
std::map<size_t, double> ReferenceKernel::count_terms(InputSet& set) {
  if (nudgeable_.empty()) return {};
  const std::vector<Argument>& arguments = operands_.arguments();
  const auto answers = answers_to(set);
  const auto total_movement = [&](std::optional<uint64_t> seed) {
    std::map<size_t, double> totals;
    for (const auto& [position, found] : run_nudged(set, {std::max(0.01, 2 * least_nudge_), seed})) {
      const Bytes& answer = answers.at(position);
      double& total = totals[position];
      for (size_t i = 0; i < static_cast<size_t>(arguments[position].count); ++i)
        total += distance_at(arguments[position].type, found, answer, i);
    }
    return totals;
  };
  const auto together = total_movement(std::nullopt);
  int64_t max_terms = 1;
  for (const size_t i : nudgeable_) max_terms = std::max(max_terms, arguments[i].count);
  std::map<size_t, double> terms;
  for (const auto& [position, apart] : total_movement(random_.next())) {
    const double ratio = apart > 0 ? together.at(position) / apart : 1;
    terms[position] = std::min(ratio * ratio, static_cast<double>(max_terms));
  }
  return terms;
}

// An exact sum is that of its even terms and its odd ones. Those two round less, so what is missing is mostly the error
// of the whole.
std::map<size_t, std::vector<double>> ReferenceKernel::drift(InputSet& set) {
  if (nudgeable_.empty()) return {};
  const std::vector<Argument>& arguments = operands_.arguments();
  const size_t largest = *std::max_element(nudgeable_.begin(), nudgeable_.end(),
                                           [&](size_t a, size_t b) { return arguments[a].count < arguments[b].count; });
  // Zeros may be outside its domain.
  if (const Contents& fill = *arguments[largest].fill; !fill.is_random() || fill.range[0] > 0 || fill.range[1] <= 0)
    return {};
  std::map<size_t, std::vector<double>> missing;
  for (const bool keeps_even : {true, false}) {
    for (const bool keeps_odd : {true, false}) {
      Bytes bytes = contents(set, largest);
      for (size_t i = 0; i < static_cast<size_t>(arguments[largest].count); ++i) {
        if (!(i % 2 == 0 ? keeps_even : keeps_odd)) put_number(arguments[largest].type, bytes, i, 0);
      }
      Operands::Inputs inputs = set.inputs_for(arguments);
      inputs[largest] = std::make_shared<const Bytes>(std::move(bytes));
      for (const auto& [position, found] : run(inputs)) {
        std::vector<double>& sums = missing[position];
        sums.resize(static_cast<size_t>(arguments[position].count));
        for (size_t i = 0; i < sums.size(); ++i)
          sums[i] += (keeps_even == keeps_odd ? 1 : -1) * number_at(arguments[position].type, found, i);
      }
    }
  }
  return missing;
}

ReferenceKernel::Movement ReferenceKernel::movement(InputSet& set, double share) {
  if (nudgeable_.empty()) return {};
  const std::vector<Argument>& arguments = operands_.arguments();
  Movement result{std::max(share, least_nudge_)};
  for (const size_t position : nudgeable_) {
    const Bytes& bytes = contents(set, position);
    double largest = 1;
    for (size_t i = 0; i < static_cast<size_t>(arguments[position].count); ++i) {
      const double size = std::abs(number_at(arguments[position].type, bytes, i));
      if (std::isfinite(size)) largest = std::max(largest, size);
    }
    result.input_size *= largest;
  }
  constexpr int directions = 4;
  const auto answers = answers_to(set);
  for (int direction = 0; direction < directions; ++direction) {
    const uint64_t seed = random_.next();
    // Both ways, or a result that is clamped just there might not move at all.
    for (const double signed_share : {result.nudge, -result.nudge}) {
      for (const auto& [position, found] : run_nudged(set, {signed_share, seed})) {
        const Bytes& answer = answers.at(position);
        std::vector<double>& farthest = result.farthest[position];
        farthest.resize(static_cast<size_t>(arguments[position].count));
        for (size_t i = 0; i < farthest.size(); ++i)
          farthest[i] = std::max(farthest[i], distance_at(arguments[position].type, found, answer, i));
      }
    }
  }
  return result;
}

}  // namespace rigfit::tune
