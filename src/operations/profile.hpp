#pragma once

#include "measure/plan.hpp"
#include "operations/core/machine.hpp"

namespace rigfit::operations {

struct ProfileRequest {
  rigfit::ProfileRequest what;  // its timeout is set from the next
  std::optional<double> timeout_seconds;
  std::optional<std::string> out;
  std::optional<std::string> out_dir;
  bool save = true;
  bool show = false;  // the stored profile, in place of measuring
};

// One failed save must not cost the other, nor the figures.
struct Save {
  std::string path;
  std::string failure;  // empty when it went well
};

struct ProfileResult {
  Profile profile;  // marked as interrupted if it was cancelled; the finished figures are saved even so
  SharedMachine machine;
  std::vector<Save> saves;
};

Options options_of(ProfileRequest& request);

// With `show`, throws Failure::absent when no stored figure holds.
ProfileResult run(const ProfileRequest& request, Session& session);

}  // namespace rigfit::operations
