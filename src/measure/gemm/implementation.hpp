#pragma once

#include "backends/executor.hpp"
#include "base/error.hpp"
#include "measure/gemm/problem.hpp"
#include "model/device.hpp"
#include "model/skip.hpp"
#include "model/tuning.hpp"
#include "search/space.hpp"

namespace rigfit::gemm {

// Equal buffers that are used in turn, so that each has left the cache before its next use.
struct Rotation {
  std::vector<Buffer*> buffers;
  size_t turns = 0;
};

// Device memory of the implementation's executor. C holds NaNs before a checked run, so it must not be read.
struct Operands {
  Problem problem;
  Buffer* a = nullptr;
  Buffer* b = nullptr;
  Buffer* c = nullptr;
  Rotation* copies_of_b = nullptr;  // only on CUDA and HIP

  // For the next product.
  [[nodiscard]] Buffer* next_b() const;
};

// One configuration cannot run, as `compile_error` or `over_limit`. The search goes on.
class Rejected : public Error {
 public:
  Rejected(TrialStatus status, const std::string& reason) : Error(Failure::unsupported, reason), status_(status) {}
  [[nodiscard]] TrialStatus status() const { return status_; }

 private:
  TrialStatus status_;
};

// One implementation of GEMM: our kernel or a library. It serves every problem of a run, so it may keep what it
// compiled.
class Implementation {
 public:
  Implementation() = default;
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;
  virtual ~Implementation() = default;

  // `own_name`, or the library's. Of several with one name, the first that takes a problem gets it.
  [[nodiscard]] virtual std::string name() const = 0;
  // Why it does not take this type or shape.
  [[nodiscard]] virtual std::optional<std::string> why_not(const Problem& problem) const = 0;
  // For the row's details, after `prepare`: `version`, `kernels` and the like.
  [[nodiscard]] virtual Value details() const { return Value::Object{}; }

  // A library usually has no parameters. The guess need not lie in the space, and is also run on smaller shapes.
  [[nodiscard]] virtual tune::Space space(const Problem& /*problem*/) const { return {}; }
  [[nodiscard]] virtual Value first_guess(const Problem& /*problem*/) const { return Value::Object{}; }

  // The error that the order and rounding of its sums explain, as Matrices::checked_error counts it. A configuration
  // may reach that even where a library's error is far smaller.
  [[nodiscard]] virtual double explained_error(const Problem& /*problem*/, const Value& /*config*/) const { return 0; }

  // A hint: this configuration will probably be prepared soon.
  virtual void expect(const Problem& /*problem*/, const Value& /*config*/) {}
  // Compiles and allocates; never timed, and called again for a configuration that it has seen. Throws Rejected.
  virtual void prepare(const Operands& operands, const Value& config) = 0;
  // Queues the last prepared product `times` over, packing included, for the executor's `time`.
  virtual void enqueue(int64_t times) = 0;
  // Returns once it no longer takes time from the next implementation, as spinning threads would.
  virtual void rest() {}
};

// The implementations of one device. They must go before its executor.
struct Implementations {
  struct Absence {
    std::string name;
    SkipCause cause;
    std::string reason;
  };

  // An implementation whose constructor throws Error is listed as missing, for that reason.
  void try_add(const std::string& name, const std::function<std::unique_ptr<Implementation>()>& make);
  [[nodiscard]] bool takes(const Problem& problem) const;

  std::vector<std::unique_ptr<Implementation>> available;
  std::vector<Absence> missing;
};

Implementations implementations_of(Backend backend, Executor& executor, const Device& device);
Implementations cpu_implementations(Executor& executor);

// `constraints` are expressions over the parameters.
using Choices = std::pair<std::string, Value::Array>;
tune::Space space_of(const std::vector<Choices>& parameters, const Strings& constraints = {});

}  // namespace rigfit::gemm
