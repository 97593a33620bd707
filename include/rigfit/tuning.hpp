#pragma once

#include "rigfit/record.hpp"

// Tunings and their stored results; see docs/records.md.
namespace rigfit {
inline namespace v2 {

// What a tuned result holds for.
struct Hardware : Record {
  using Record::Record;

  std::string name = at<std::string>("name");
  std::string arch = at<std::string>("arch");
  std::optional<std::int64_t> compute_units = optional_at<std::int64_t>("compute_units");
  std::optional<std::int64_t> memory_gib = optional_at<std::int64_t>("memory_gib");
  std::optional<std::int64_t> cpu_cores = optional_at<std::int64_t>("cpu_cores");
  std::optional<std::int64_t> cpu_family = optional_at<std::int64_t>("cpu_family");
  std::optional<std::int64_t> cpu_model = optional_at<std::int64_t>("cpu_model");
};

// A file or package that a result rests on.
struct Dependency : Record {
  using Record::Record;

  std::string path = at<std::string>("path");
  std::string kind = at<std::string>("kind");
  std::string name = at<std::string>("name");
  std::optional<bool> listed = optional_at<bool>("listed");
  std::optional<std::int64_t> bytes = optional_at<std::int64_t>("bytes");
  std::optional<std::int64_t> modified_ns = optional_at<std::int64_t>("modified_ns");
  std::string hash = at<std::string>("hash");
  std::string state = at<std::string>("state");
  std::string python = at<std::string>("python");
};

struct Trial : Record {
  using Record::Record;

  Value config = fields["config"];
  std::optional<double> value = optional_at<double>("value");
  std::string status = at<std::string>("status");
  std::string reason = at<std::string>("reason");
  std::string output = at<std::string>("output");
};

// How much better the challenger is than the baseline: 0.1 is 1.1 times as fast.
struct Gain : Record {
  using Record::Record;

  double value = at<double>("value");
  double low = at<double>("low");
  double high = at<double>("high");
  std::int64_t pairs = at<std::int64_t>("pairs");
};

struct Tuning : Document {
  using Document::Document;

  std::string app = at<std::string>("app");
  std::string job = at<std::string>("job");
  std::string device = at<std::string>("device");
  std::optional<Hardware> hardware = optional_at<Hardware>("hardware");
  std::string backend = at<std::string>("backend");
  Value context = fields["context"];
  std::string goal = at<std::string>("goal");
  std::string unit = at<std::string>("unit");
  std::string verdict = at<std::string>("verdict");
  std::string rationale = at<std::string>("rationale");
  std::optional<Trial> best = optional_at<Trial>("best");
  std::optional<Trial> baseline = optional_at<Trial>("baseline");
  std::optional<Trial> challenger =
      optional_at<Trial>("challenger");  // the best other configuration, where it did not win
  std::optional<Gain> gain = optional_at<Gain>("gain");
  std::vector<std::string> checks = list_at<std::string>("checks");
  std::optional<bool> gated = optional_at<bool>("gated");
  std::string apply = at<std::string>("apply");
  std::map<std::string, std::string> env = map_at<std::string>("env");
  std::vector<Dependency> depends = list_at<Dependency>("depends");
  std::optional<std::int64_t> seed = optional_at<std::int64_t>("seed");
  std::optional<bool> exhaustive = optional_at<bool>("exhaustive");
  bool interrupted = at<bool>("interrupted");
  std::vector<Trial> trials = list_at<Trial>("trials");
};

// Where the winner changes from one context to its neighbour.
struct Crossover : Record {
  using Record::Record;

  Value from = fields["from"];
  Value to = fields["to"];
  Value from_config = fields["from_config"];
  Value to_config = fields["to_config"];
  std::optional<double> gain = optional_at<double>("gain");
};

// What a job gives. Without a list of contexts in the job, `fields` is the one tuning itself.
struct TuningTable : Document {
  using Document::Document;

  std::vector<Tuning> contexts =
      format() == "rigfit.tuning" ? std::vector<Tuning>(1, Tuning(fields)) : list_at<Tuning>("contexts");
  std::vector<Crossover> crossovers = list_at<Crossover>("crossovers");
};

struct TunedResult : Document {
  using Document::Document;

  std::string id = at<std::string>("id");
  std::string state = at<std::string>("state");  // "fresh", "removed", "for other hardware", or "stale: " and why
  std::string file = at<std::string>("file");
  std::string app = at<std::string>("app");
  std::string job = at<std::string>("job");
  Hardware hardware = at<Hardware>("hardware");
  std::string backend = at<std::string>("backend");
  std::string driver = at<std::string>("driver");
  Value context = fields["context"];
  std::optional<double> reach = optional_at<double>("reach");
  Value values = fields["values"];
  std::map<std::string, std::string> env = map_at<std::string>("env");
  std::vector<std::string> secret_variables = list_at<std::string>("secret_variables");
  std::string evidence = at<std::string>("evidence");
  std::string runtime = at<std::string>("runtime");
  std::string folder = at<std::string>("folder");
  std::string job_file = at<std::string>("job_file");
  std::vector<Dependency> depends = list_at<Dependency>("depends");
};

struct TunedList : Document {
  using Document::Document;

  std::vector<TunedResult> results = list_at<TunedResult>("results");
};

}  // namespace v2
}  // namespace rigfit
