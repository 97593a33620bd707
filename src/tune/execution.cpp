#include "tune/execution.hpp"

#include "base/cancelled.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "platform/processors.hpp"
#include "platform/supervised.hpp"
#include "platform/system.hpp"
#include "telemetry/telemetry.hpp"
#include "tune/last_match.hpp"

namespace rigfit::tune {
namespace {

// A program's output may be any bytes, and JSON carries only text.
void describe_bytes(Fields& fields, const char* key, std::string& bytes) {
  std::string letters;
  for (const char byte : bytes)
    letters += {static_cast<char>('a' + (byte >> 4 & 15)), static_cast<char>('a' + (byte & 15))};
  fields.optional(key, letters);
  bytes.resize(letters.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<char>((letters[2 * i] - 'a') << 4 | (letters[2 * i + 1] - 'a'));
}

// Other programs matter only when the CPUs were full, and the trial wanted them too.
double crowding_of(const ForeignLoad& load, double seconds) {
  constexpr double min_seconds = 0.15;  // the kernel's counts are too coarse for less
  constexpr double min_cpu_seconds = 0.01;
  const double own_seconds = cpu_seconds_of_ended_descendants();
  if (seconds < min_seconds || own_seconds < min_cpu_seconds) return 0;
  const double foreign = load.share_since_start(own_seconds);
  const double own = own_seconds / seconds / static_cast<double>(load.cpus());
  const bool was_full = foreign + own > 0.85;
  return was_full && foreign > 0.25 ? foreign : 0;
}

class Supervision {
 public:
  Supervision(const Invocation& job, const Value& library_path)
      : job_(job), variables_(job.env.begin(), job.env.end()) {
    // A worker's own library path is sanitised; the user's program gets the user's.
    variables_.try_emplace("LD_LIBRARY_PATH",
                           library_path.is_null() ? std::nullopt : std::optional(library_path.text()));
  }

  Execution run() {
    try {
      if (job_.metered) meter_.emplace(*job_.metered);
      if (job_.server.empty() || start_server()) run_program();
    } catch (const Error& error) {
      result_.failure = error.what();
    }
    if (server_) result_.server_output = server_output();
    if (supervisor_was_told_to_stop() || (server_ && server_->exit && server_->exit->was_told_to_stop()))
      result_.was_told_to_stop = true;
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::string server_output() const { return server_->output[0].text() + server_->output[1].text(); }

  // Returns whether it ended in time. The server's pipes are emptied meanwhile, or it would block.
  bool await(Supervised* program, double deadline) {
    std::vector<Supervised*> watched;
    if (program != nullptr) watched.push_back(program);
    if (server_) watched.push_back(&*server_);
    constexpr double max_seconds_between_looks = 0.4;  // eight times the usual
    double last_awake = now_seconds();
    do {
      if (parent_has_gone()) throw Error(Failure::machine, "abandoned");
      if (supervisor_was_told_to_stop()) throw Error(Failure::machine, "its supervisor was told to stop");
      // NVML's counter does not wrap, and a call that hung would leave the trial unwatched.
      if (meter_ && job_.metered->vendor != "nvidia" && now_seconds() > next_count_) count_joules();

      Supervised::watch(watched, std::min(0.05, deadline - now_seconds()));
      // A batch system, or the host of a virtual machine, stops this process along with the program.
      const bool has_slept = now_seconds() - last_awake > max_seconds_between_looks;
      last_awake = now_seconds();
      if (has_slept || (program != nullptr && program->was_stopped)) result_.was_suspended = true;
    } while (program != nullptr && !program->exit && now_seconds() < deadline);
    return program != nullptr && program->exit;
  }

  // Also called during a long run, so that a counter cannot wrap twice unseen.
  std::optional<double> count_joules() {
    next_count_ = now_seconds() + Telemetry::seconds_between_counts;
    return meter_ ? meter_->energy_joules() : std::nullopt;
  }

  void note_energy_since(std::optional<double> before) {
    const auto after = count_joules();
    if (!before || !after) {
      result_.why_no_joules = meter_->why_no_energy();
    } else if (*after > *before) {
      result_.joules = *after - *before;
    } else {
      result_.why_no_joules = "the counter did not move during so short a run";
    }
  }

  bool start_server() {
    server_.emplace(job_.server, variables_, job_.folder);
    const double deadline = now_seconds() + job_.ready_timeout;
    const Pattern ready(job_.ready_pattern);
    while (!server_->exit && now_seconds() < deadline) {
      await(nullptr, deadline);
      if (!job_.ready_pattern.empty() && !ready.last_match(server_output())) continue;
      if (job_.ready_command.empty()) return true;
      Supervised question(job_.ready_command, variables_, job_.folder);
      if (await(&question, deadline) && question.exit->status == 0) return true;
    }
    result_.timed_out = !server_->exit;
    result_.failure = server_->exit ? "the server ended with " + server_->exit->describe() + " before it was ready"
                                    : formatted("the server was not ready within {:g} s", job_.ready_timeout);
    return false;
  }

  void run_program() {
    const auto joules_before = count_joules();
    Supervised program(job_.run, variables_, job_.folder, job_.input_file);
    result_.has_started = true;
    std::vector<std::array<LastMatch, 2>> matches;
    for (const std::string& pattern : job_.followed) matches.push_back({LastMatch(pattern), LastMatch(pattern)});
    for (const size_t stream : {0, 1}) {
      program.output[stream].on_overflow = [&matches, stream](std::string_view bytes) {
        for (auto& pair : matches) pair[stream].add(bytes);
      };
    }
    result_.timed_out = !await(&program, program.started + job_.timeout);
    if (meter_ && !result_.timed_out) note_energy_since(joules_before);
    result_.seconds = program.ended - program.started;
    result_.was_told_to_stop = program.exit && program.exit->was_told_to_stop();
    result_.hash_if_cut = program.output[0].hash_if_cut();
    result_.err_was_cut = !program.output[1].hash_if_cut().empty();
    for (size_t i = 0; i < matches.size(); ++i) {
      Excerpt& excerpt = result_.excerpts.emplace_back();
      excerpt.pattern = job_.followed[i];
      excerpt.out = matches[i][0].finish();
      excerpt.err = matches[i][1].finish();
    }
    result_.out = program.output[0].text();
    result_.err = program.output[1].text();
    if (result_.timed_out) {
      result_.failure = formatted("it did not end within {:.3g} s", job_.timeout);
    } else if (program.exit->status != 0) {
      result_.failure = "it ended with " + program.exit->describe();
    } else if (server_ && server_->exit && server_->exit->status != 0) {
      result_.failure = "the server ended with " + server_->exit->describe();
    }
  }

  const Invocation& job_;
  EnvironmentChanges variables_;
  std::optional<Supervised> server_;
  std::optional<Telemetry> meter_;
  double next_count_ = 0;
  Execution result_;
};

}  // namespace

void describe(Fields& fields, Invocation& invocation) {
  fields.required("run", invocation.run);
  fields.optional("env", invocation.env);
  fields.required("folder", invocation.folder);
  fields.required("input_file", invocation.input_file);
  fields.required("timeout", invocation.timeout);
  fields.optional("server", invocation.server);
  fields.optional("ready_pattern", invocation.ready_pattern);
  fields.optional("ready_command", invocation.ready_command);
  fields.required("ready_timeout", invocation.ready_timeout);
  fields.optional("metered", invocation.metered);
  fields.optional("followed", invocation.followed);
  fields.optional("kept", invocation.kept);
}

void describe(Fields& fields, Excerpt& excerpt) {
  fields.required("pattern", excerpt.pattern);
  describe_bytes(fields, "out", excerpt.out);
  describe_bytes(fields, "err", excerpt.err);
}

void describe(Fields& fields, Execution& execution) {
  fields.optional("failure", execution.failure);
  fields.required("timed_out", execution.timed_out);
  fields.required("started", execution.has_started);
  fields.required("told_to_stop", execution.was_told_to_stop);
  fields.optional("hash_if_cut", execution.hash_if_cut);
  fields.required("err_was_cut", execution.err_was_cut);
  fields.optional("excerpts", execution.excerpts);
  fields.required("suspended", execution.was_suspended);
  fields.required("peak_memory_bytes", execution.peak_memory_bytes);
  fields.required("seconds", execution.seconds);
  fields.defaulted("crowding", execution.crowding);
  fields.optional("joules", execution.joules);
  fields.optional("why_no_joules", execution.why_no_joules);
  describe_bytes(fields, "out", execution.out);
  describe_bytes(fields, "err", execution.err);
  describe_bytes(fields, "server_output", execution.server_output);
}

Execution execute(const Invocation& invocation, const WorkerSetup& supervisor) {
  constexpr double slack_seconds = 30;
  Value request = encode(invocation);
  request.set("task", "execute");
  request.set("library_path", encode(environment_variable("LD_LIBRARY_PATH")));
  Worker worker(supervisor, request);
  worker.let_clean_up();
  const Worker::Reply reply = worker.next(invocation.timeout + invocation.ready_timeout + slack_seconds);
  if (reply.outcome == Worker::Outcome::cancelled) throw Cancelled();
  if (reply.outcome != Worker::Outcome::message) return {.failure = "its supervisor " + reply.reason};
  auto run = decoded<Execution>(reply.message);
  if (run.was_told_to_stop && is_cancelled_soon(supervisor.cancelled)) throw Cancelled();
  return run;
}

void serve_execution(const Value& request, const SendMessage& send) {
  become_supervisor();
  const auto job = decoded<Invocation>(request);
  const Value* library_path = request.find("library_path");
  const ForeignLoad load;
  const double start = now_seconds();
  Execution result = Supervision(job, library_path != nullptr ? *library_path : Value()).run();
  kill_descendants();
  result.crowding = crowding_of(load, now_seconds() - start);
  result.peak_memory_bytes = peak_memory_of_ended_descendants();
  if (parent_has_gone()) put_back(job.kept);
  send(encode(result));
}

}  // namespace rigfit::tune
