// Peak rates of matrix instructions. Operands are small whole numbers, so every sum is exact. Totals that no register
// layout can change are checked first; the timed result must then be one round's result times the number of rounds.

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/random.hpp"
#include "hardware/ceilings.hpp"
#include "hardware/cuda_target.hpp"
#include "measure/benchmarks.hpp"

namespace rigfit {
namespace {

constexpr int64_t matrix_groups_per_unit = 8;  // enough warps to keep every matrix unit busy
constexpr int64_t largest_small = 2;           // exact even in fp4
constexpr int64_t largest_random = 127;        // fills the fraction of bf16, and its sums are still exact in fp32
constexpr double heating_share = 4;            // of the time of one figure

using Numbers = std::vector<double>;

double sum_of(const Numbers& numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

class MatrixRun {
 public:
  MatrixRun(Bench& bench, const MatrixKernel& loaded)
      : bench_(bench),
        op_(loaded.instruction),
        accumulators_(loaded.accumulators_per_group),
        group_bytes_(accumulators_ * elements() * bits_of(op_.accumulate) / 8),
        groups_(bench.groups_to_fill(matrix_groups_per_unit, group_bytes_)),
        out_(bench.executor.allocate(groups_ * group_bytes_, Memory::device)),
        launch_{loaded.kernel, 1, {}, {0}} {}

  Measurement measure() {
    Numbers a = draw(2 * op_.m * op_.k * op_.batch / (op_.sparse ? 2 : 1), true);
    const Numbers b = draw(op_.k * op_.n * op_.batch, !is_integer(op_.input));  // x86 takes B as unsigned
    // With one operand all ones, the products' total is the other's, whatever the layout.
    expect_total(a, Numbers(b.size(), 1), static_cast<double>(op_.n) * sum_of(a));
    if (!op_.sparse) expect_total(Numbers(a.size(), 1), b, 2 * static_cast<double>(op_.m) * sum_of(b));

    // A narrow accumulator stays exact over many rounds only if the two products cancel.
    if (op_.accumulate == Number::fp16 || op_.takes(Number::fp8) || op_.input == Number::fp4)
      std::transform(a.begin(), a.begin() + std::ssize(a) / 2, a.begin() + std::ssize(a) / 2, std::negate<>());
    return timed_and_checked(a, b, 2 * pairs_per_round * op_.k * largest_small * largest_small, 0);
  }

  // Operands with many bits set draw more power, and a card that reaches its limit lowers its clock.
  Measurement measure_sustained() {
    Numbers a = draw(op_.m * op_.k * op_.batch, true, largest_random);
    const Numbers b = draw(op_.k * op_.n * op_.batch, true, largest_random);
    // The second product undoes the first, but for one element whose gains count the rounds.
    const size_t half = a.size();
    for (size_t i = 0; i < half; ++i) a.push_back(-a[i]);
    a[half] += 1;
    const double heating_seconds = heating_share * bench_.plan.budget_seconds;
    Measurement figure = timed_and_checked(a, b, 2 * pairs_per_round * largest_random, heating_seconds);
    figure.details.set("heating_seconds", heating_seconds);
    return figure;
  }

 private:
  // `largest_gain` bounds what a round adds to an element.
  Measurement timed_and_checked(const Numbers& a, const Numbers& b, int64_t largest_gain, double heating_seconds) {
    const Numbers one_round = gains_after(a, b, 1);
    launch_.groups = groups_;
    const TimedRun run = [&](int64_t rounds) {
      launch_.scalars[0] = static_cast<uint32_t>(rounds);
      return bench_.timed([&] { bench_.executor.launch(launch_); });
    };
    const int64_t rounds =
        bench_.calibrated(run, std::min(bench_.capabilities().max_loop_turns / 64, (int64_t{1} << 23) / largest_gain));
    poison(*out_, 0, groups_ * group_bytes_);
    for (const double end = now_seconds() + heating_seconds; now_seconds() < end;) run(rounds);
    const int64_t products = 2 * pairs_per_round * groups_ * accumulators_;
    Measurement figure = bench_.measure(run, rounds, 2.0 * static_cast<double>(products * elements() * op_.k));
    check_every_group(one_round, rounds);
    return figure;
  }

  [[nodiscard]] int64_t elements() const { return op_.m * op_.n * op_.batch; }

  // Whole numbers, so that every sum is exact.
  Numbers draw(int64_t count, bool with_signs, int64_t largest = largest_small) {
    Numbers numbers(static_cast<size_t>(count));
    for (double& number : numbers)
      number = static_cast<double>(1 + random_.below(largest)) * (with_signs && random_.below(2) == 0 ? -1 : 1);
    return numbers;
  }

  // What each element of a group has gained since its start.
  [[nodiscard]] Numbers gains(std::span<const std::byte> group) const {
    Numbers numbers(static_cast<size_t>(accumulators_ * elements()));
    for (size_t i = 0; i < numbers.size(); ++i)
      numbers[i] = number_at(op_.accumulate, group, i) - static_cast<double>(i / elements() % op_.chains);
    return numbers;
  }

  Numbers gains_after(const Numbers& a, const Numbers& b, uint32_t rounds) {
    a_ = buffer_of(bench_.executor, pack_numbers(op_.input, a));
    b_ = buffer_of(bench_.executor, pack_numbers(op_.input, b));
    poison(*out_, 0, group_bytes_);
    launch_.buffers = {a_.get(), b_.get(), out_.get()};
    launch_.scalars = {rounds};
    bench_.executor.launch(launch_);
    return gains(read_values<std::byte>(*out_, 0, group_bytes_));
  }

  void expect_total(const Numbers& a, const Numbers& b, double per_pair) {
    constexpr uint32_t rounds = 2;
    const double expected = per_pair * static_cast<double>(rounds * pairs_per_round * accumulators_);
    if (const double found = sum_of(gains_after(a, b, rounds)); found != expected)
      wrong_result(formatted("the products add up to {}, not {}", found, expected));
  }

  void check_every_group(const Numbers& one_round, int64_t rounds) {
    const auto all = read_values<std::byte>(*out_, 0, groups_ * group_bytes_);
    const Numbers found = gains(all);
    for (size_t i = 0; i < found.size(); ++i) {
      if (const double expected = one_round[i] * static_cast<double>(rounds); found[i] != expected)
        wrong_result(formatted("element {} gained {}, not {}", i, found[i], expected));
    }
    if (!std::equal(all.begin() + group_bytes_, all.end(), all.begin())) wrong_result("the groups' results differ");
  }

  Bench& bench_;
  MatrixInstruction op_;
  int64_t accumulators_;
  int64_t group_bytes_;
  int64_t groups_;
  std::unique_ptr<Buffer> out_;
  std::unique_ptr<Buffer> a_;
  std::unique_ptr<Buffer> b_;
  Launch launch_;
  Random random_{1};
};

// The chip's fastest matrix instruction, where none of `kernels` has it.
std::optional<std::string> missing_instruction(const Device& device, Number input,
                                               const std::vector<MatrixKernel>& kernels) {
  const int sm = sm_number(device.arch).value_or(0);
  if (input == Number::fp64) return std::nullopt;
  if (sm >= 100 && sm < 120) return "tcgen05";
  const auto is_wgmma = [](const MatrixKernel& kernel) { return kernel.instruction.name == "wgmma"; };
  if (sm == 90 && std::none_of(kernels.begin(), kernels.end(), is_wgmma)) return "wgmma";
  return std::nullopt;
}

}  // namespace

void matrix_rates(Bench& bench, Number input) {
  const std::vector<MatrixKernel> kernels = bench.executor.load_matrix_kernels(input);
  if (kernels.empty()) throw Error(Failure::unsupported, "no such matrix instructions through this back end");
  const auto add_row = [&](const MatrixKernel& kernel, bool sustained) {
    const MatrixInstruction& op = kernel.instruction;
    Value params =
        Value::Object{{"instruction", op.name}, {"accumulate", name_of(op.accumulate)}, {"sparse", op.sparse}};
    if (sustained) params.set("sustained", true);
    bench.add_or_skip(params, [&] {
      MatrixRun run(bench, kernel);
      Measurement figure = sustained ? run.measure_sustained() : run.measure();
      figure.details.set("shape", op.shape());
      if (bench.device.arch == "gfx950") figure.method = "matrix-chains/2";  // the first had CDNA 3's shapes
      if (const auto faster = missing_instruction(bench.device, input, kernels))
        figure.details.set("faster_instruction", *faster);
      const auto per_cycle =
          matrix_operations_per_cycle(bench.device, name_of(input), name_of(op.accumulate), op.sparse);
      set_clocked_ceiling(figure, bench.device, per_cycle, std::nullopt);
      return figure;
    });
  };
  const MatrixKernel* newest_dense = nullptr;
  for (const MatrixKernel& kernel : kernels) {
    const size_t skipped = bench.findings.skipped.size();
    add_row(kernel, false);
    const bool passed = bench.findings.skipped.size() == skipped;
    if (passed && !kernel.instruction.sparse && kernel.instruction.accumulate == Number::fp32) newest_dense = &kernel;
  }
  if (input == Number::bf16 && newest_dense != nullptr && !bench.capabilities().runs_on_cpu)
    add_row(*newest_dense, true);
}

}  // namespace rigfit
