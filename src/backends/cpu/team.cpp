#include "backends/cpu/team.hpp"

#include <algorithm>
#include <set>
#include <system_error>

#include "base/error.hpp"
#include "base/units.hpp"
#include "platform/processors.hpp"

namespace rigfit::cpu {

Team::Team(const std::vector<int>& cpus)
    : spans_(cpus.size()), may_share_cpus_(std::set(cpus.begin(), cpus.end()).size() < cpus.size()) {
  try {
    for (size_t member = 0; member < cpus.size(); ++member)
      threads_.emplace_back(&Team::serve, this, member, cpus[member]);
  } catch (const std::system_error& error) {
    dismiss();
    throw Error(Failure::machine, std::string("cannot start a thread: ") + error.what());
  }
}

Team::~Team() { dismiss(); }

void Team::start_round(const std::function<void(size_t)>* job) {
  {
    const std::lock_guard lock(mutex_);
    job_ = job;
    awake_ = 0;
    working_ = size();
    ++round_;
  }
  started_.notify_all();
}

void Team::dismiss() {
  start_round(nullptr);
  for (std::thread& thread : threads_) thread.join();
}

// To yield hands a busy CPU to another program for a whole time slice, which would swamp the time of short work.
void Team::arrive(std::atomic<int64_t>& arrivals, int64_t awaited) const {
  constexpr double spin_seconds = 0.02;  // a container may promise CPUs that it does not give
  if (++arrivals >= awaited) return;
  for (const double until = now_seconds() + spin_seconds; arrivals < awaited;) {
    if (may_share_cpus_ || now_seconds() > until) std::this_thread::yield();
  }
}

void Team::serve(size_t member, int cpu) {
  if (!pin_this_thread(cpu)) may_share_cpus_ = true;
  for (uint32_t served = 0;; ++served) {
    std::unique_lock lock(mutex_);
    started_.wait(lock, [&] { return round_ != served; });
    if (job_ == nullptr) return;
    lock.unlock();
    // Waking takes tens of microseconds, which must not count as work.
    arrive(awake_, static_cast<int64_t>(size()));
    spans_[member].start = now_seconds();
    (*job_)(member);
    spans_[member].end = now_seconds();
    lock.lock();
    const bool is_last = --working_ == 0;
    lock.unlock();
    if (is_last) finished_.notify_one();
  }
}

double Team::run(const std::function<void(size_t)>& job) {
  start_round(&job);
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return working_ == 0; });
  Span whole = spans_.front();
  for (const Span& span : spans_) whole = {std::min(whole.start, span.start), std::max(whole.end, span.end)};
  return whole.end - whole.start;
}

}  // namespace rigfit::cpu
