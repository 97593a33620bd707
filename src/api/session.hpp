#pragma once

#include <mutex>

#include "api/call.hpp"
#include "operations/core/options.hpp"
#include "operations/core/session.hpp"

namespace rigfit::api {

// The session of one call: the application's callbacks, any of which may be missing, and the installed worker.
class CallSession final : public operations::Session {
 public:
  CallSession(const rigfit_record* host, const rigfit_callbacks* callbacks);

  void warn(const std::string& message) override;
  void progress(int64_t done, int64_t total, const std::string& doing) override;
  bool cancelled() override;
  WorkerSetup worker(const std::string& named, operations::WorkerNeed need) override;
  [[nodiscard]] Strings application() const override;

  void stream(const rigfit_record& record);

 private:
  rigfit_callbacks callbacks_{};
  std::mutex one_at_a_time_;
  bool cancelled_ = false;
};

// Fills a request from the C interface's `options`, and runs it.
template <class Request>
auto run_with(Request request, const char* options, CallSession& session) {
  read_options(options_of(request), json_object(options, "options"));
  return run(request, session);
}

}  // namespace rigfit::api
