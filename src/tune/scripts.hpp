#pragma once

#include <set>

#include "base/text.hpp"

namespace rigfit::tune {

// What a command runs, as far as its words and the text of its scripts tell.
struct Sources {
  Strings programs;          // named by their paths
  Strings programs_on_path;  // by the paths where they were found
  Strings scripts;           // first the one that an interpreter is given, then those that it calls or imports
  Strings modules;           // installed, and run by `python -m`
  Strings included;          // a kernel's source, headers and inputs
  // Of these, a trial may as well write one as read it.
  Strings other_code;
  Strings data;
};

// "python3", "sh", "env" or "taskset": a program that runs whatever it is given.
bool is_launcher(const std::string& program);

class SourceFinder {
 public:
  // `folder` is where commands run, and `search_path` is their PATH.
  SourceFinder(std::string folder, std::string search_path, Sources& found)
      : folder_(std::move(folder)), search_path_(std::move(search_path)), found_(found) {}

  void add_command(const Strings& words);  // throws InputError when its program is missing
  void add_script(const std::string& path);
  void add_python_path(const std::string& list);  // as in PYTHONPATH
  // From now on, a program that is named by its path need not be there yet.
  void expect_programs_to_be_built() { may_be_unbuilt_ = true; }

 private:
  [[nodiscard]] std::string on_path(const std::string& name) const;
  void add_program(const std::string& program);
  std::string add_argument(const std::string& launcher, const std::string& flag, const std::string& word);
  void add_named_code(const std::string& path);
  void add_operand(const std::string& before, const std::string& word, Strings& folders);
  void add_makefile();
  bool add_local_module(const std::string& name);
  void add_import_roots(const Strings& folders);
  void read_shell_text(std::string_view text, const std::string& own_folder);
  void read_python_text(std::string_view text, const std::string& own_folder);
  void read_perl_text(std::string_view text, const std::string& own_folder);

  std::string folder_;
  std::string search_path_;
  Sources& found_;
  std::set<std::string> read_;
  Strings import_roots_;
  int import_depth_ = 0;  // an imported module's folder is no root
  bool may_be_unbuilt_ = false;
};

}  // namespace rigfit::tune
