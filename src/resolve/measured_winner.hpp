#pragma once

#include "model/host.hpp"
#include "resolve/whereabouts.hpp"

namespace rigfit {

// The runtime that won the newest tuned result for this app and device that compared runtimes and is not stale.
// Empty when there is none.
std::string measured_winner(const std::string& app, const Host& host, const std::string& device_choice,
                            const std::string& store_folder, const Caller& caller, Strings& warnings);

}  // namespace rigfit
