#include "tune/shared_search.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "search/exploration.hpp"
#include "tune/journal.hpp"

namespace rigfit::tune {
namespace {

constexpr int64_t max_attempts = 3;  // a configuration that takes its node down must not take them all
constexpr auto poll_interval = std::chrono::milliseconds(100);

// The search is over; only the finalists run.
class Finals final : public Runner {
 public:
  Finals(Runner& own, std::vector<Trial> trials) : own_(own), trials_(std::move(trials)) {}

  Trial run(const Value& /*baseline*/, std::optional<double> /*best*/) override { return trials_.front(); }
  Trial rerun(const Value& config, const std::string& confirmation, int64_t ordinal) override {
    return own_.rerun(config, confirmation, ordinal);
  }
  [[nodiscard]] std::vector<Trial> finished() const override { return trials_; }
  // The tasks have only just searched, so the tuner must not take the search for one that ended long ago.
  [[nodiscard]] bool has_rerun(const Value& /*config*/, const std::string& /*confirmation*/) const override {
    return true;
  }

 private:
  Runner& own_;
  std::vector<Trial> trials_;
};

class SharedSearch {
 public:
  SharedSearch(const Space& space, Runner& runner, const TuneOptions& options, WorkQueue& queue)
      : space_(space), runner_(runner), options_(options), queue_(queue) {}

  // Does one item of work, or waits a moment.
  std::optional<Tuning> step() {
    read_queue();
    if (take_over()) return {};
    // The baseline's output may be every other trial's reference.
    const bool awaits_baseline = options_.baseline && !items_.empty() && items_.front().result.is_null();
    // A new trial might take the very configuration that a damaged item had.
    const bool awaits_repair =
        std::any_of(items_.begin(), items_.end(), [](const auto& item) { return item.work.is_null(); });
    if (options_.baseline && !done_.empty() && !awaits_baseline) require_sound_baseline(done_.front());
    if (const auto config = awaits_baseline || awaits_repair ? std::nullopt : next_config()) {
      if (queue_.claim(name_of_trial(items_.size()), *config)) measure(*config);
      return {};
    }
    if (done_.size() == items_.size()) {
      if (auto record = finals()) return record;
    }
    std::this_thread::sleep_for(poll_interval);
    return {};
  }

 private:
  static std::string name_of_trial(size_t number) { return formatted("trial-{:06}", number); }

  [[nodiscard]] const Trial* best() const {
    const auto position = best_of(done_, options_.goal);
    return position ? &done_[*position] : nullptr;
  }

  void read_queue() {
    items_.clear();
    done_.clear();
    while (auto item = queue_.look_at(name_of_trial(items_.size()), finished_trial)) {
      if (!item->result.is_null()) done_.push_back(decoded<Trial>(item->result));
      items_.push_back(std::move(*item));
    }
  }

  void measure(const Value& config) {
    if (options_.progress)
      options_.progress({std::ssize(done_), std::max<int64_t>(options_.budget, std::ssize(done_)), best(), {}, false});
    queue_.finish(encode(runner_.run(config, best() != nullptr ? best()->value : std::nullopt)));
  }

  bool take_over() {
    for (size_t number = 0; number < items_.size(); ++number) {
      const WorkQueue::Item& item = items_[number];
      if (item.work.is_null()) {
        if (!item.is_abandoned) return false;  // in order, since the first may be the baseline
        replace_damaged(number);
        return true;
      }
      if (!item.is_abandoned || !queue_.claim(name_of_trial(number), item.work)) continue;
      if (item.attempts < max_attempts || item.was_given_up) {
        measure(item.work);
      } else {
        queue_.finish(encode(
            Trial{item.work, {}, TrialStatus::crashed, formatted("{} tasks ended while they ran it", item.attempts)}));
      }
      return true;
    }
    return false;
  }

  void replace_damaged(size_t number) {
    const auto config = number == 0 && options_.baseline ? options_.baseline : propose();
    if (!config)
      throw InputError(0,
                       formatted("no configuration is left to replace {}; name a new folder", name_of_trial(number)));
    if (queue_.claim(name_of_trial(number), *config)) measure(*config);
  }

  std::optional<Value> next_config() {
    if (options_.baseline && items_.empty()) return options_.baseline;
    if (is_exhausted_ || std::ssize(items_) >= options_.budget) return std::nullopt;
    if (options_.search_seconds && now_seconds() - started_ > *options_.search_seconds && !items_.empty())
      return std::nullopt;
    auto config = propose();
    is_exhausted_ = !config;
    return config;
  }

  // Any task may have added a trial, so each proposal starts from all that the queue holds.
  [[nodiscard]] std::optional<Value> propose() const {
    Exploration exploration(space_, options_);
    for (const Trial& trial : done_) exploration.tell(trial);
    for (const WorkQueue::Item& item : items_) {
      if (item.result.is_null() && !item.work.is_null()) exploration.tell_running(item.work);
    }
    return exploration.ask();
  }

  // Named by the count of trials, so that a larger budget leads to new finals.
  std::optional<Tuning> finals() {
    const std::string name = formatted("finals-{}", done_.size());
    const auto item = queue_.look_at(name, decoded<Tuning>);
    if (item && !item->result.is_null()) return decoded<Tuning>(item->result);
    if ((item && !item->is_abandoned) || !queue_.claim(name, Value::Object{})) return std::nullopt;
    Finals finalists(runner_, done_);
    TuneOptions options = options_;
    options.budget = std::ssize(done_);
    Tuning record = run_tuning(space_, finalists, options);
    if (!record.interrupted) queue_.finish(encode(record));
    return record;
  }

  const Space& space_;
  Runner& runner_;
  const TuneOptions& options_;
  WorkQueue& queue_;
  std::vector<WorkQueue::Item> items_;
  std::vector<Trial> done_;
  bool is_exhausted_ = false;
  double started_ = now_seconds();
};

}  // namespace

Tuning run_shared_tuning(const Space& space, Runner& runner, const TuneOptions& options, WorkQueue& queue,
                         const std::function<bool()>& cancelled) {
  SharedSearch search(space, runner, options, queue);
  while (!cancelled || !cancelled()) {
    if (auto record = search.step()) return std::move(*record);
  }
  throw Cancelled();
}

}  // namespace rigfit::tune
