#pragma once

#include <algorithm>
#include <optional>
#include <type_traits>
#include <utility>

#include "base/error.hpp"
#include "platform/library.hpp"

// Vendor APIs are listed once, in X-macros, so that a test can hold the same lists against the vendor's header.
// Calls and constants keep the vendors' names. Some of those are macros in the vendors' headers, so a file that
// includes both must include ours first. These expand a list inside a struct that has a `library` and a `Result` type.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameter lists
#define RIGFIT_DECLARE_CONSTANT(name, value) inline constexpr int name = value;
#define RIGFIT_BIND_AS(member, symbol, parameters) \
  std::add_pointer_t<Result parameters> member = library.require<Result parameters>(#symbol);
#define RIGFIT_BIND_REQUIRED(symbol, parameters) \
  std::add_pointer_t<Result parameters> symbol = library.require<Result parameters>(#symbol);
#define RIGFIT_BIND_OPTIONAL(symbol, parameters) \
  std::add_pointer_t<Result parameters> symbol = library.find<Result parameters>(#symbol);
// NOLINTEND(bugprone-macro-parentheses)

namespace rigfit {

// Where NVIDIA's driver libraries may be, beyond the loader's search: WSL2, Jetson and container mounts.
inline Strings nvidia_library_candidates(const std::string& name) {
  return {name, "/usr/lib/wsl/lib/" + name, "/usr/lib/aarch64-linux-gnu/tegra/" + name,
          "/usr/local/nvidia/lib64/" + name};
}

// Tries each copy of a library until `start` gives status 0: under WSL2 the first one found may be a dead leftover.
// Otherwise the first answer stands, as it does at once if it is among `final_statuses`.
template <class Start>
auto first_that_starts(const Strings& candidates, Start start, std::initializer_list<int> final_statuses = {}) {
  std::optional<decltype(start(std::declval<Library>()))> first;
  std::optional<Error> problem;
  for (const std::string& candidate : candidates) {
    try {
      auto started = start(Library({candidate}));
      if (started.status == 0 ||
          (!first && std::count(final_statuses.begin(), final_statuses.end(), started.status) > 0))
        return started;
      if (!first) first.emplace(std::move(started));
    } catch (const Error& error) {
      if (!problem || (problem->failure() == Failure::absent && error.failure() != Failure::absent)) problem = error;
    }
  }
  if (!first) throw Error(problem.value());
  return std::move(*first);
}

}  // namespace rigfit
