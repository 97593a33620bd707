#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/value.hpp"
#include "rigfit/rigfit.h"

namespace rigfit::operations {

struct Machine;
struct OpenSettings;

}  // namespace rigfit::operations

// NOLINTNEXTLINE(readability-identifier-naming): a C name
struct rigfit_record {
  explicit rigfit_record(rigfit::Value fields);

  rigfit::Value root;
  rigfit::Value default_device;                                      // of a host or profile
  std::shared_ptr<const rigfit::operations::Machine> machine;        // of a host or profile
  std::shared_ptr<const rigfit::operations::OpenSettings> settings;  // of settings
  std::optional<std::string> bytes;                                  // of an export, a report or a promotion

  // Written when first asked for.
  mutable std::once_flag json_written;
  mutable std::string json;
};
