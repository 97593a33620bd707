#pragma once

#include <optional>
#include <string>

#include "model/device.hpp"
#include "platform/files.hpp"
#include "platform/locks.hpp"
#include "platform/process.hpp"

namespace rigfit {

// AMD's compiler works in temporary files, and leaves them when its worker is killed. This is a temporary folder for
// such workers alone, which goes with all that is in it. No other compiler gets one.
class CompilerFolder {
 public:
  CompilerFolder(const Device& device, Backend backend);
  CompilerFolder(const CompilerFolder&) = delete;
  CompilerFolder& operator=(const CompilerFolder&) = delete;
  ~CompilerFolder();

  // Where no folder could be made, `changes` come back as they are, and the compiler reports what it cannot write.
  [[nodiscard]] EnvironmentChanges added_to(EnvironmentChanges changes) const;

 private:
  std::string path_;
  std::optional<FileLock> in_use_;
};

}  // namespace rigfit
