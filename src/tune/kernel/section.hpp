#pragma once

#include "tune/job.hpp"
#include "tune/kernel/worker.hpp"

namespace rigfit::tune {

// A size rests on a fact that is not known.
struct UnknownSize : InputError {
  explicit UnknownSize(const InputError& error) : InputError(error) {}
};

// Where a job's reference comes from, which decides what happens if it cannot run.
enum class ReferenceOrigin {
  none,
  named,  // by `reference` or the baseline: the job fails
  first,  // the first configuration: another one takes its place
  extra,  // the baseline, though each output has `expect`: the job goes on without fresh inputs
};

// A job's [kernel]. Everything that does not depend on a parameter is checked when it is read.
class KernelSection {
 public:
  explicit KernelSection(const JobReader& reader);

  // Throws InputError when an expression or a file does not serve this configuration.
  [[nodiscard]] Candidate candidate(const Value& config) const;
  [[nodiscard]] Strings checks() const;  // in words
  [[nodiscard]] bool has_gate() const;   // whether any output is compared with what it should be

  std::optional<Candidate> reference;
  ReferenceOrigin reference_origin = ReferenceOrigin::none;
  Strings files;  // a change in one makes a result stale
  CacheState cache = CacheState::warm;
  std::string reference_name;

 private:
  // One kernel with its launch: the candidates', or the reference's.
  struct Launcher {
    KernelSource source;
    std::optional<TextTemplate> entry;
    Templates options;
    std::map<std::string, TextTemplate> defines;
    std::vector<Expression> grid;
    std::vector<Expression> block;
    std::vector<Expression> cluster;
    std::optional<Expression> shared;
  };

  struct ArgumentForm {
    Argument fixed;
    int line = 0;
    std::optional<Expression> value;
    std::optional<Expression> count;
    std::vector<Expression> map_shape;
    std::vector<Expression> map_box;
    std::optional<Expression> map_swizzle;
  };

  Launcher read_launcher(const JobReader& reader, const Value& table);
  ArgumentForm read_argument(const JobReader& reader, const Value& table);
  Contents read_file_contents(const JobReader& reader, const Value& name, ArgumentForm& form);
  [[nodiscard]] bool has_expected_outputs() const;
  [[nodiscard]] bool has_random_inputs() const;
  void require_some_candidate(const Space& space) const;
  void read_reference(const JobReader& reader, const Value& table);
  [[nodiscard]] Candidate candidate(const Launcher& launcher, const Value& config) const;

  Strings parameters_;
  Value context_;
  expr::Scope& outer_;
  std::string job_file_;
  Launcher launcher_;
  std::vector<ArgumentForm> arguments_;
};

// The back ends that can run a job's kernel, by its language. Empty for a command job.
std::vector<Backend> kernel_backends(const Value& document);

}  // namespace rigfit::tune
