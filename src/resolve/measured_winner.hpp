#pragma once

#include "model/host.hpp"
#include "resolve/whereabouts.hpp"

namespace rigfit {

struct MeasuredWinner {
  std::string runtime;             // empty when there is none
  bool needs_free_memory = false;  // a job's constraint asked for it
};

// The runtime that won the newest tuned result for this app and device that compared runtimes and is not stale.
MeasuredWinner measured_winner(const std::string& app, const Host& host, const std::string& device_choice,
                               const std::string& store_folder, const Caller& caller, Strings& warnings);

}  // namespace rigfit
