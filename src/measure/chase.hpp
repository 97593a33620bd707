#pragma once

#include "base/random.hpp"
#include "measure/bench.hpp"

namespace rigfit {

// One cycle of dependent loads, with a node in each `stride` bytes.
struct Ring {
  enum class Order {
    random,
    random_with_offsets,  // each node anywhere in its stride, so that a large stride still uses every cache set
    ascending,
  };
  int64_t bytes = 0;
  int64_t stride = 0;
  Order order = Order::random;
};

// Times a pointer chase. Every launch is checked by the node that it ends on.
class Chase {
 public:
  Chase(Bench& bench, KernelId kernel, int64_t max_bytes);

  // Uploads a ring and walks it, or as much of it as evicts every cache.
  void lay(const Ring& ring);

  double quickest_hop();  // the seconds of a hop in the best of a few short runs, as noise only adds
  Measurement measure();  // with `details.cycles` where the device tells its clock

 private:
  double walk(int64_t warm_turns, int64_t turns);
  double seconds_of(int64_t turns);
  int64_t turns_for(double seconds);

  Bench& bench_;
  Kernel& kernel_;
  std::unique_ptr<Buffer> ring_;
  std::unique_ptr<Buffer> out_;
  std::vector<uint32_t> words_;  // the host's copy of the ring
  std::vector<uint32_t> nodes_;  // in the order of their visits
  size_t position_ = 0;
  int64_t warm_turns_ = 0;
  std::optional<double> idle_seconds_;  // of a launch that only warms up
  std::optional<double> own_seconds_;   // of the last launch, by the kernel's timer
  ClockReadings clocks_;
  Random random_{1};
};

}  // namespace rigfit
