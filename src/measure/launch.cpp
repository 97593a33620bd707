// What it costs the host to have a device do next to nothing.

#include "base/format.hpp"
#include "measure/benchmarks.hpp"

namespace rigfit {
namespace {

// Beyond its queue's depth a driver blocks, and the time becomes the device's rather than the host's.
constexpr int64_t max_batch = 256;
constexpr int64_t graph_launches = 64;  // enough to hide a graph's own cost

// Launches of a kernel that counts them.
class Counted {
 public:
  explicit Counted(Bench& bench) : bench_(bench), executor_(bench.executor) {
    bench.claim_memory();
    counter_ = buffer_of(executor_, std::vector<uint32_t>{0});
    kernel_ = &executor_.load(KernelId::count);
    executor_.bind({kernel_, 1, {counter_.get()}, {}});  // once, as binding is no part of what is timed
  }

  void launch() {
    kernel_->launch();
    ++expected_;
  }

  std::function<void()> capture() {
    return [this, replay = executor_.graphs().capture([&] {
      for (int64_t i = 0; i < graph_launches; ++i) kernel_->launch();
    })] {
      replay();
      expected_ += graph_launches;
    };
  }

  // `step` returns the seconds that count. The figure is their mean over the step's `launches`.
  Measurement measure(const std::function<double()>& step, int64_t launches = 1) {
    const TimedRun run = [&](int64_t steps) {
      double seconds = 0;
      for (int64_t i = 0; i < steps; ++i) seconds += step();
      return seconds / static_cast<double>(launches);
    };
    return checked(bench_.measure(run, launches > 1 ? 1 : bench_.calibrated(run, max_batch), std::nullopt));
  }

  Measurement checked(Measurement figure) {
    const uint32_t counted = read_values<uint32_t>(*counter_, 0, 1).front();
    if (counted != expected_) wrong_result(formatted("{} launches were queued, but {} ran", expected_, counted));
    return figure;
  }

 private:
  Bench& bench_;
  Executor& executor_;
  std::unique_ptr<Buffer> counter_;
  Kernel* kernel_ = nullptr;
  uint32_t expected_ = 0;
};

template <class Action>
double seconds_of(Action action) {
  const double start = now_seconds();
  action();
  return now_seconds() - start;
}

void add_graph_figure(Bench& bench, Measurement figure) {
  figure.details.set("launches_in_graph", graph_launches);
  bench.add(std::move(figure));
}

}  // namespace

void launch_enqueue(Bench& bench) {
  Counted counted(bench);
  const TimedRun run = [&](int64_t launches) {
    const double seconds = seconds_of([&] {
      for (int64_t i = 0; i < launches; ++i) counted.launch();
      bench.executor.flush();
    });
    bench.executor.wait();
    return seconds;
  };
  bench.add(counted.checked(bench.measure(run, bench.calibrated(run, max_batch), std::nullopt)));
}

void launch_round_trip(Bench& bench) {
  Counted counted(bench);
  bench.add(counted.measure([&] {
    return seconds_of([&] {
      counted.launch();
      bench.executor.wait();
    });
  }));
}

void launch_sync(Bench& bench) {
  Counted counted(bench);
  const TimedRun run = [&](int64_t waits) {
    counted.launch();
    bench.executor.wait();
    return seconds_of([&] {
      for (int64_t i = 0; i < waits; ++i) bench.executor.wait();
    });
  };
  bench.add(counted.checked(bench.measure(run, max_batch, std::nullopt)));
}

void launch_copy(Bench& bench) {
  bench.claim_memory();
  const std::vector<uint32_t> word = pattern_words(1, 1);
  const auto source = buffer_of(bench.executor, word);
  const auto target = bench.executor.allocate(4, Memory::pinned_host);
  const TimedRun run = [&](int64_t copies) {
    return seconds_of([&] {
      for (int64_t i = 0; i < copies; ++i) {
        bench.executor.copy(*source, *target, 4);
        bench.executor.wait();
      }
    });
  };
  const int64_t copies = bench.calibrated(run, max_batch);
  poison(*target, 0, 4);
  Measurement figure = bench.measure(run, copies, std::nullopt);
  if (read_values<uint32_t>(*target, 0, 1) != word) wrong_result("the copy differs from its source");
  bench.add(std::move(figure));
}

void launch_graph_capture(Bench& bench) {
  Counted counted(bench);
  const auto step = [&] {
    std::function<void()> replay;
    const double seconds = seconds_of([&] { replay = counted.capture(); });
    replay();
    bench.executor.wait();
    return seconds;
  };
  add_graph_figure(bench, counted.measure(step, graph_launches));
}

void launch_graph_replay(Bench& bench) {
  Counted counted(bench);
  const std::function<void()> replay = counted.capture();
  const auto step = [&] {
    return seconds_of([&] {
      replay();
      bench.executor.wait();
    });
  };
  add_graph_figure(bench, counted.measure(step, graph_launches));
}

}  // namespace rigfit
