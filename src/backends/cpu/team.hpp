#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace rigfit::cpu {

// One pinned thread for each CPU. The caller sleeps while they work, so it takes no CPU from them.
class Team {
 public:
  explicit Team(const std::vector<int>& cpus);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  [[nodiscard]] size_t size() const { return spans_.size(); }

  // Calls `job(member)` on every thread. Returns the seconds from their common start to the last one's end.
  double run(const std::function<void(size_t member)>& job);

  // For a job's threads: adds one to `arrivals`, and waits until they reach `awaited`.
  void arrive(std::atomic<int64_t>& arrivals, int64_t awaited) const;

 private:
  struct alignas(64) Span {
    double start = 0;
    double end = 0;
  };

  void serve(size_t member, int cpu);
  void start_round(const std::function<void(size_t)>* job);
  void dismiss();

  std::vector<Span> spans_;
  std::atomic<bool> may_share_cpus_;
  const std::function<void(size_t)>* job_ = nullptr;  // null dismisses the threads
  // Not atomic waits, with which MinGW's library loses wake-ups.
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  uint32_t round_ = 0;
  size_t working_ = 0;
  std::atomic<int64_t> awake_{0};
  std::vector<std::thread> threads_;
};

}  // namespace rigfit::cpu
