#include "tune/kernel/worker.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/cleanup.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "hardware/occupancy.hpp"
#include "measure/batch.hpp"
#include "measure/trial_timer.hpp"
#include "measure/working_set.hpp"
#include "platform/processors.hpp"
#include "tune/kernel/operand.hpp"
#include "tune/kernel/signature.hpp"

namespace rigfit::tune {
namespace {

// Short, as compiling a candidate takes longer still, and the finals time the best ones again.
constexpr TrialTiming trial_timing{.statistic = TrialTiming::Statistic::median, .seconds = 0.06, .hopeless_ratio = 2};
constexpr double busy_share = 0.25;  // of the CPUs; less rarely changes which candidate wins

Extent extent_of(const std::vector<int64_t>& sides) { return {sides[0], sides[1], sides[2]}; }

KernelArgument by_value(const Argument& argument) {
  const uint64_t bits =
      is_integer(argument.type) ? argument.value.integer() : encode_number(argument.type, argument.value.number());
  KernelArgument passed = KernelArgument::of(bits);
  passed.value.resize(static_cast<size_t>(bits_of(argument.type) / 8));
  return passed;
}

// The line with the first error is the reason.
Trial compile_failure(const std::string& log) {
  constexpr size_t kept_bytes = 2000;
  const Strings lines = split(log, '\n');
  const auto first = std::find_if(lines.begin(), lines.end(),
                                  [](const std::string& line) { return contains(lowercase(line), "error"); });
  return {.status = TrialStatus::compile_error,
          .reason = first != lines.end() ? *first : lines.front(),
          .output = log.substr(0, kept_bytes)};
}

class KernelBench {
 public:
  explicit KernelBench(const KernelSetup& setup)
      : executor_(open_executor(setup.backend, setup.device.apis.at(setup.backend).index.value_or(0),
                                setup.device.apis.at(setup.backend).driver)),
        bench_(*executor_, setup.device, setup.cpu, {.sample_seconds = 0.001}),
        is_cold_(setup.cache == CacheState::cold) {}

  KernelReport serve(const KernelOrder& order, const std::function<void()>& on_compiled) {
    const auto failed = [&](TrialStatus status, const Error& error) {
      for (const auto& operand : operands_) {
        if (operand) operand->distrust();
      }
      return KernelReport{.trial = Trial{.status = status, .reason = error.what()}};
    };
    try {
      const auto kernel = compile(order);
      on_compiled();
      return run(order, *kernel);
    } catch (const CompileError& error) {
      return {.trial = compile_failure(error.what())};
    } catch (const StrayWrite& error) {
      KernelReport report = failed(TrialStatus::wrong, error);
      report.needs_restart = true;  // on a CPU it may also have hit this process's own memory
      return report;
    } catch (const Error& error) {
      if (error.failure() == Failure::bad_input) return {.bad_input = error.what()};
      if (error.failure() == Failure::absent) return {.machine_failure = error.what()};
      if (error.failure() == Failure::unsupported || error.failure() == Failure::out_of_memory)
        return failed(TrialStatus::over_limit, error);
      KernelReport report =
          failed(error.failure() == Failure::wrong_result ? TrialStatus::wrong : TrialStatus::crashed, error);
      report.needs_restart = error.failure() == Failure::machine;
      return report;
    }
  }

 private:
  std::unique_ptr<Kernel> compile(const KernelOrder& order) {
    const Candidate& candidate = order.candidate;
    const int64_t threads = candidate.block[0] * candidate.block[1] * candidate.block[2];
    require_at_most(threads, bench_.capabilities().max_group_size, "threads in a block");
    require_at_most(candidate.shared_bytes, bench_.capabilities().max_shared_bytes, "bytes of shared memory");
    for (const KernelSource& source : order.upcoming) executor_->compile_ahead(source);
    auto kernel = executor_->compile(candidate.source);
    require_fitting(candidate.arguments, *kernel);
    const BlockNeeds needs{static_cast<int>(threads), static_cast<int>(kernel->registers.value_or(0)),
                           candidate.shared_bytes + kernel->shared_bytes.value_or(0)};
    if (const auto predicted = predict_occupancy(bench_.device.arch, needs);
        predicted && predicted->blocks_per_unit == 0) {
      throw Error(Failure::unsupported,
                  formatted("no unit holds a block of {} threads with {} registers each and {} bytes of shared memory",
                            threads, needs.registers, needs.shared_bytes));
    }
    return kernel;
  }

  Dispatch dispatch_of(const Candidate& candidate) {
    Dispatch dispatch{extent_of(candidate.grid), extent_of(candidate.block), {}, candidate.shared_bytes};
    if (!candidate.cluster.empty()) dispatch.cluster = extent_of(candidate.cluster);
    operands_.resize(candidate.arguments.size());
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Argument& argument = candidate.arguments[i];
      if (!argument.is_buffer()) {
        dispatch.arguments.push_back(
            argument.role == Argument::Role::value ? by_value(argument) : KernelArgument{.bytes = argument.bytes()});
        continue;
      }
      if (operands_[i] && !operands_[i]->serves(argument)) operands_[i].reset();
      if (!operands_[i]) operands_[i] = std::make_unique<Operand>(*executor_, argument);
      dispatch.arguments.emplace_back(operands_[i]->as_argument()).tensor_map = argument.tensor_map;
    }
    return dispatch;
  }

  void reset_operands() {
    for (const auto& operand : operands_) {
      if (operand) operand->reset();
    }
  }

  // A NaN matches a NaN, so where the reference has none but those, any candidate that computes nothing would pass.
  void vet_reference(const Argument& argument, const Bytes& found) {
    const int64_t undefined = count_undefined(argument, found);
    const char* state = is_integer(argument.type) ? "unwritten or with every bit set" : "unwritten or NaN";
    if (undefined == argument.count)
      throw Error(Failure::wrong_result, formatted("it leaves all of {} {}", argument.label, state));
    if (undefined > 0)
      warnings_.push_back(
          formatted("leaves {} of the {} elements of {} {}, and a candidate passes only if it does the same", undefined,
                    argument.count, argument.label, state));
  }

  void launch_and_check(const KernelOrder& order, Kernel& kernel, const char* when) try {
    reset_operands();
    kernel.launch();
    executor_->wait();
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (!operands_[i]) continue;
      const Argument& argument = order.candidate.arguments[i];
      Bytes found = operands_[i]->read_and_check();
      if (argument.role != Argument::Role::output) continue;
      if (argument.expect && std::ssize(expected_[i]) != argument.bytes())
        expected_[i] = bytes_of(*argument.expect, argument.type, argument.count);
      if (order.is_reference && !argument.expect) {
        vet_reference(argument, found);
        expected_[i] = std::move(found);
      } else if (const auto how = expected_.contains(i) ? difference(argument, found, expected_[i]) : std::nullopt) {
        throw Error(Failure::wrong_result, *how);
      }
    }
  } catch (const StrayWrite& error) {
    throw StrayWrite(when + std::string(error.what()));
  } catch (const Error& error) {
    if (error.failure() != Failure::wrong_result) throw;
    throw Error(Failure::wrong_result, when + std::string(error.what()));
  }

  void evict_caches() {
    constexpr uint32_t per_item = 16;
    const int64_t bytes = std::min(2 * last_cache_bytes(bench_), bench_.capabilities().max_buffer_bytes);
    if (!evictor_) evictor_ = executor_->allocate(bytes, Memory::device);
    launch_over(*executor_, {&executor_->load(KernelId::stream_write), 0, {evictor_.get()}, {0, per_item, 1}}, 0,
                bytes);
  }

  KernelReport run(const KernelOrder& order, Kernel& kernel) {
    const Candidate& candidate = order.candidate;
    if (is_cold_) evict_caches();  // allocates now, as that may undo a binding
    kernel.bind(dispatch_of(candidate));
    launch_and_check(order, kernel, "");
    if (order.is_reference) return {.trial = Trial{}, .warnings = std::exchange(warnings_, {})};

    // A kernel that works in place must meet the same data every time.
    const bool in_place =
        std::any_of(candidate.arguments.begin(), candidate.arguments.end(),
                    [](const Argument& argument) { return argument.fill && argument.role != Argument::Role::input; });

    const TimedRun timed = [&](int64_t launches) {
      if (in_place) reset_operands();
      if (is_cold_) evict_caches();
      return time_batch(bench_, launches, [&](int64_t count) {
        for (int64_t i = 0; i < count; ++i) kernel.launch();
      });
    };
    // A single short launch could not show that the device's timer is right.
    const bool is_single = in_place || is_cold_;
    const int64_t calibrated = is_single && bench_.timer.has_agreed() ? 1 : bench_.calibrated(timed, 256);
    const int64_t launches = is_single ? 1 : calibrated;
    bench_.timer.start_counting();
    const ForeignLoad load;
    const double seconds =
        time_trial([&] { return timed(launches) / static_cast<double>(launches); }, trial_timing, order.best);
    const bool was_busy = bench_.capabilities().runs_on_cpu && load.share_since_start() > busy_share;
    launch_and_check(order, kernel, "after timing, ");
    return {.trial = Trial{.value = seconds}, .host_timed = bench_.timer.mostly_used_the_host(), .was_busy = was_busy};
  }

  std::unique_ptr<Executor> executor_;
  Bench bench_;
  bool is_cold_;
  std::vector<std::unique_ptr<Operand>> operands_;  // by argument; null for the others
  std::map<size_t, Bytes> expected_;
  std::unique_ptr<Buffer> evictor_;
  Strings warnings_;
};

}  // namespace

void describe(Fields& fields, KernelSetup& setup) {
  fields.required("device", setup.device);
  fields.required("cpu", setup.cpu);
  fields.required("backend", setup.backend);
  fields.required("cache", setup.cache);
}

void describe(Fields& fields, KernelOrder& order) {
  fields.required("candidate", order.candidate);
  fields.required("is_reference", order.is_reference);
  fields.optional("best", order.best);
  fields.optional("upcoming", order.upcoming);
}

void describe(Fields& fields, KernelReport& report) {
  fields.optional("trial", report.trial);
  fields.optional("bad_input", report.bad_input);
  fields.optional("machine_failure", report.machine_failure);
  fields.required("needs_restart", report.needs_restart);
  fields.required("host_timed", report.host_timed);
  fields.defaulted("was_busy", report.was_busy);
  fields.optional("warnings", report.warnings);
}

void serve_kernel(const Value& request, const SendMessage& send, const ReceiveMessage& receive) {
  std::optional<KernelBench> bench;
  try {
    bench.emplace(decoded<KernelSetup>(request));
  } catch (const Error& error) {
    return send(encode(KernelReport{.machine_failure = error.what()}));
  }
  send(encode(KernelReport{}));
  while (const auto order = receive())
    send(encode(bench->serve(decoded<KernelOrder>(*order), [&] { send(encode(KernelReport{})); })));
}

}  // namespace rigfit::tune
