#pragma once

#include "store/file_hashes.hpp"
#include "tune/journal.hpp"

namespace rigfit::tune {

// Files that a command names, and that its trials may read or write. One that a trial writes is soon seen to be an
// output. A change in any other makes the journal's figures void.
class JournalInputs {
 public:
  // Starts the journal afresh if one of the files that it rests on has changed. `named` gives those of this run.
  JournalInputs(const std::string& folder, Journal& journal, FileHashes& hashes,
                const std::function<std::vector<Dependency>()>& named, Strings& warnings);

  void drop_those_written();  // after each trial
  [[nodiscard]] const std::vector<Dependency>& files() const { return files_; }

 private:
  void save() const;

  std::string path_;
  std::vector<Dependency> files_;
};

}  // namespace rigfit::tune
