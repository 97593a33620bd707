#include "tune/kernel/worker.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <list>
#include <utility>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "hardware/occupancy.hpp"
#include "measure/batch.hpp"
#include "measure/trial_timer.hpp"
#include "measure/working_set.hpp"
#include "platform/processors.hpp"
#include "tune/kernel/gate.hpp"
#include "tune/kernel/signature.hpp"

namespace rigfit::tune {
namespace {

// Short, as compiling a candidate takes longer still, and the finals time the best ones again.
constexpr TrialTiming trial_timing{.statistic = TrialTiming::Statistic::median, .seconds = 0.03, .hopeless_ratio = 2};
constexpr double batch_seconds = 0.002;
// Without graphs, restoring and reading each launch's buffers takes far longer than a short launch. With this many,
// a trial's samples still fit in its time.
constexpr int64_t max_plain_batch = 8;
constexpr size_t max_kept_kernels = 12;  // the finalists, the baseline, and a few that came after them
constexpr int max_timer_proofs = 3;      // a timer that has failed this often is not worth each trial's time
constexpr double busy_share = 0.25;      // of the CPUs; less rarely changes which candidate wins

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
  KernelBench(const KernelSetup& setup, KernelGate::Announce announce)
      : executor_(open_executor(setup.backend, setup.device.apis.at(setup.backend).index.value_or(0),
                                setup.device.apis.at(setup.backend).driver)),
        bench_(*executor_, setup.device, setup.cpu, {.sample_seconds = 0.001}),
        gate_(*executor_, std::move(announce)),
        is_cold_(setup.cache == CacheState::cold) {}

  KernelReport serve(const KernelOrder& order, const std::function<void()>& on_compiled) {
    const auto failed = [](TrialStatus status, const Error& error) {
      return KernelReport{.trial = Trial{.status = status, .reason = error.what()}};
    };
    try {
      Kernel& kernel = compiled(order);
      on_compiled();
      if (!order.is_reference) return run(order, kernel);
      std::unique_ptr<Kernel> reference = std::move(kept_.front().second);
      kept_.pop_front();
      Strings warnings = gate_.adopt_reference(std::move(reference), order.candidate, order.left_out);
      return {.trial = Trial{}, .warnings = std::move(warnings)};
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
  // Puts it at the front of the kept kernels. The finals run a few again and again, and compiling may take longer than
  // a trial.
  Kernel& compiled(const KernelOrder& order) {
    const Candidate& candidate = order.candidate;
    const int64_t threads = candidate.block[0] * candidate.block[1] * candidate.block[2];
    require_at_most(threads, bench_.capabilities().max_group_size, "threads in a block");
    require_at_most(candidate.shared_bytes, bench_.capabilities().max_shared_bytes, "bytes of shared memory");
    for (const KernelSource& source : order.upcoming) executor_->compile_ahead(source);
    const auto known =
        std::find_if(kept_.begin(), kept_.end(), [&](const auto& one) { return one.first == candidate.source; });
    if (known != kept_.end()) {
      kept_.splice(kept_.begin(), kept_, known);
    } else {
      kept_.emplace_front(candidate.source, executor_->compile(candidate.source));
      if (kept_.size() > max_kept_kernels) kept_.pop_back();
    }
    Kernel* kernel = kept_.front().second.get();
    require_fitting(candidate.arguments, *kernel);
    const BlockNeeds needs{static_cast<int>(threads), static_cast<int>(kernel->registers.value_or(0)),
                           candidate.shared_bytes + kernel->shared_bytes.value_or(0)};
    if (const auto predicted = predict_occupancy(bench_.device.arch, needs);
        predicted && predicted->blocks_per_unit == 0) {
      throw Error(Failure::unsupported,
                  formatted("no unit holds a block of {} threads with {} registers each and {} bytes of shared memory",
                            threads, needs.registers, needs.shared_bytes));
    }
    return *kernel;
  }

  void evict_caches() {
    constexpr uint32_t per_item = 16;
    const int64_t bytes = std::min(2 * last_cache_bytes(bench_), bench_.capabilities().max_buffer_bytes);
    if (!evictor_) evictor_ = executor_->allocate(bytes, Memory::device);
    launch_over(*executor_, {&executor_->load(KernelId::stream_write), 0, {evictor_.get()}, {0, per_item, 1}}, 0,
                bytes);
    // Or the host's clock would count it, and the device's timer would seem wrong. Where launches are costly, it is
    // better that they queue up behind it.
    if (!bench_.capabilities().has_costly_launches) executor_->wait();
  }

  // A single short launch could not show that the device's timer is right. These times are not used.
  void prove_timer(Kernel& kernel) {
    constexpr int max_attempts = 8;
    const TimedRun batch = [&](int64_t launches) {
      gate_.load_turn(operands_.front(), turn_);
      return time_batch(bench_, launches, [&](int64_t count) {
        for (int64_t i = 0; i < count; ++i) kernel.launch();
      });
    };
    const int64_t launches = bench_.calibrated(batch, 256);
    for (int attempt = 0; attempt < max_attempts && !bench_.timer.has_agreed(); ++attempt) batch(launches);
    operands_.front().read_and_check();
  }

  // The seconds of one launch. `enqueue` queues one on each of the first sets of operands. Each launch meets restored
  // outputs and other inputs than the last, and is checked.
  double time_checked(size_t launches, const std::function<void()>& enqueue) {
    if (launches == 1) ++turn_;  // in a batch, neighbouring launches have other inputs already
    for (size_t i = 0; i < launches; ++i) gate_.load_turn(operands_[i], turn_ + i);
    if (is_cold_) evict_caches();
    const double seconds = bench_.timed(enqueue);
    for (size_t i = 0; i < launches; ++i) gate_.check_turn(operands_[i], turn_ + i);
    return seconds / static_cast<double>(launches);
  }

  // Launches of a short kernel are timed together, or waking the device would hide it. Each needs buffers of its own,
  // and all of those must fit in the cache, to stay warm.
  size_t launches_in_a_batch(double seconds_each) {
    if (is_cold_) return 1;
    const int64_t fitting = last_cache_bytes(bench_) / 2 / std::max<int64_t>(1, operands_.front().bytes());
    const int64_t most = bench_.capabilities().has_costly_launches ? repeats_in_a_graph : max_plain_batch;
    const double wanted = std::min(std::ceil(batch_seconds / seconds_each), static_cast<double>(most));
    const auto launches = static_cast<size_t>(std::min(fitting, static_cast<int64_t>(wanted)));
    return std::max<size_t>(1, launches - launches % 2);  // even, so that the two sets of inputs alternate
  }

  std::function<void()> batch_of(Kernel& kernel, const Candidate& candidate, size_t launches) {
    operands_.resize(std::max(operands_.size(), launches));
    for (size_t i = 1; i < launches; ++i) operands_[i].fit(*executor_, candidate);
    const auto enqueue = [this, &kernel, launches] {
      for (size_t i = 0; i < launches; ++i) {
        kernel.bind(operands_[i].dispatch());
        kernel.launch();
      }
    };
    if (!bench_.capabilities().has_costly_launches) return enqueue;
    try {
      return executor_->graphs().capture(enqueue);
    } catch (const Error& error) {
      if (error.failure() != Failure::unsupported) throw;
      return enqueue;
    }
  }

  KernelReport run(const KernelOrder& order, Kernel& kernel) {
    if (is_cold_) evict_caches();  // allocates now, as that may undo a binding
    Operands& operands = operands_.front();
    operands.fit(*executor_, order.candidate, gate_.reference_operands());
    kernel.bind(operands.dispatch());
    gate_.check_ordinary(kernel, operands);
    if (order.tries_unusual_inputs) gate_.check_unusual(kernel, operands);

    std::function<void()> enqueue = [&] { kernel.launch(); };
    const double first_seconds = time_checked(1, enqueue);
    if (!bench_.timer.has_agreed() && first_seconds < 5 * batch_seconds && timer_proofs_++ < max_timer_proofs)
      prove_timer(kernel);
    const size_t launches = launches_in_a_batch(first_seconds);
    const size_t batched = launches > 1 ? launches : 0;
    if (batched > 0) {
      enqueue = batch_of(kernel, order.candidate, launches);
      time_checked(launches, enqueue);  // loads the inputs, and uploads a graph
    }
    // Moving the inputs would take longer than the launches, and would disturb the caches.
    for (size_t i = 0; i < batched; ++i) operands_[i].leave_inputs_alone(true);

    bench_.timer.start_counting();
    const ForeignLoad load;
    const double seconds = time_trial([&] { return time_checked(launches, enqueue); }, trial_timing, order.best);
    const bool was_busy = bench_.capabilities().runs_on_cpu && load.share_since_start() > busy_share;
    for (size_t i = 0; i < batched; ++i) {
      operands_[i].leave_inputs_alone(false);
      gate_.check_turn(operands_[i], turn_ + i);
    }
    return {.trial = Trial{.value = seconds}, .host_timed = bench_.timer.mostly_used_the_host(), .was_busy = was_busy};
  }

  std::unique_ptr<Executor> executor_;
  Bench bench_;
  KernelGate gate_;
  bool is_cold_;
  std::deque<Operands> operands_ = std::deque<Operands>(1);  // for each launch of a batch
  size_t turn_ = 0;
  std::unique_ptr<Buffer> evictor_;
  std::list<std::pair<KernelSource, std::unique_ptr<Kernel>>> kept_;  // the latest first; they go before their buffers
  int timer_proofs_ = 0;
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
  fields.required("tries_unusual_inputs", order.tries_unusual_inputs);
  fields.optional("left_out", order.left_out);
}

void describe(Fields& fields, KernelReport& report) {
  fields.optional("trial", report.trial);
  fields.optional("bad_input", report.bad_input);
  fields.optional("machine_failure", report.machine_failure);
  fields.required("needs_restart", report.needs_restart);
  fields.required("host_timed", report.host_timed);
  fields.defaulted("was_busy", report.was_busy);
  fields.optional("warnings", report.warnings);
  fields.defaulted("inputs", report.inputs);
}

void serve_kernel(const Value& request, const SendMessage& send, const ReceiveMessage& receive) {
  std::optional<KernelBench> bench;
  try {
    bench.emplace(decoded<KernelSetup>(request), [&](InputKind kind) { send(encode(KernelReport{.inputs = kind})); });
  } catch (const Error& error) {
    return send(encode(KernelReport{.machine_failure = error.what()}));
  }
  send(encode(KernelReport{}));
  while (const auto order = receive())
    send(encode(bench->serve(decoded<KernelOrder>(*order), [&] { send(encode(KernelReport{})); })));
}

}  // namespace rigfit::tune
