#include "tune/scripts.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"

namespace rigfit::tune {
namespace {

constexpr size_t most_scripts = 1000;
constexpr size_t most_bytes_read = MiB;

// "python" for /usr/bin/python3.12 and for python.exe.
std::string family_of(const std::string& program) {
  std::string name = lowercase(file_name_of(program));
  if (name.ends_with(".exe")) name.resize(name.size() - 4);
  return name.substr(0, name.find_last_not_of("0123456789.") + 1);
}

bool is_interpreter(const std::string& program) {
  static const Strings names = words(
      "sh bash dash zsh ksh fish python pypy perl ruby node nodejs deno bun lua luajit julia rscript php tclsh java "
      "dotnet mono pwsh powershell cmd torchrun deepspeed");
  return has(names, family_of(program));
}

bool is_wrapper(const std::string& program) {
  static const Strings names =
      words("env taskset numactl nice ionice chrt time timeout stdbuf nohup setsid sudo srun mpirun mpiexec uv poetry");
  return has(names, family_of(program));
}

bool is_file(const std::string& path) {
  const auto status = file_status(path);
  return status && status->is_regular;
}

std::string start_of(const std::string& path, size_t bytes) { return is_readable(path) ? read_start(path, bytes) : ""; }

bool is_script(const std::string& path) {
  static const Strings endings = words("sh bash zsh fish py js mjs cjs ts rb pl lua jl r php tcl awk ps1 bat cmd");
  const std::string name = lowercase(file_name_of(path));
  return (contains(name, ".") && has(endings, name.substr(name.rfind('.') + 1))) || start_of(path, 2) == "#!";
}

// The shell's own words, and tools that only carry its data about.
bool is_plumbing(const std::string& word) {
  static const Strings names = words(
      "echo printf test [ true false cat sleep mkdir rmdir rm mv cp ln touch cd kill pwd date seq head tail tee tr cut "
      "wc "
      "dirname basename realpath mktemp chmod");
  return has(names, word);
}

Strings words_between(std::string_view line, std::string_view separators) {
  std::string spaced(line);
  std::replace_if(
      spaced.begin(), spaced.end(), [&](char c) { return separators.find(c) != std::string_view::npos; }, ' ');
  return words(spaced);
}

}  // namespace

bool is_launcher(const std::string& program) { return is_interpreter(program) || is_wrapper(program); }

std::string SourceFinder::on_path(const std::string& name) const {
  for (const std::string& folder : split_path_list(search_path_)) {
    if (auto file = program_file(path_beside(folder_ + "/", (folder.empty() ? "." : folder) + "/" + name)))
      return *file;
  }
  return {};
}

void SourceFinder::add_program(const std::string& program) {
  const bool is_path = contains(with_forward_slashes(program), "/");
  const std::string named = path_beside(folder_ + "/", program);
  const std::string file = is_path ? program_file(named).value_or("") : on_path(program);
  if (file.empty()) {
    const char* fault = !is_path             ? "is missing: it is not on PATH"
                        : path_exists(named) ? "is not executable"
                                             : "is missing";
    throw InputError(0, formatted("the program {} {}", program, fault));
  }
  add_once(is_path ? found_.programs : found_.programs_on_path, file);
  if (!is_script(file) || read_.contains(file)) return;
  add_script(file);
  std::erase(found_.scripts, file);
}

void SourceFinder::add_script(const std::string& path) {
  if (read_.size() >= most_scripts || !read_.insert(path).second) return;
  add_once(found_.scripts, path);
  const std::string text = start_of(path, most_bytes_read);
  if (text.find('\0') != std::string::npos) return;  // such as a .jar

  if (path.ends_with(".py") || contains(text.substr(0, text.find('\n')), "python")) {
    if (import_roots_.empty()) import_roots_ = {parent_of(path), folder_};
    read_imports(text, parent_of(path));
  } else {
    read_shell_text(text, parent_of(path));
  }
}

void SourceFinder::add_named_code(const std::string& path) {
  if (!is_file(path)) return;
  if (is_script(path)) {
    add_script(path);
  } else if (is_program(path) || contains(file_name_of(path), ".so")) {
    add_once(found_.other_code, path);
  }
}

// Without parsing it: any word that names a script or a program counts.
void SourceFinder::read_shell_text(std::string_view text, const std::string& own_folder) {
  static const Strings before_command = words("exec then do else if while until ! command");
  std::string commands(text);
  std::replace_if(
      commands.begin(), commands.end(),
      [](char c) {
        return contains(";|&(`", {&c, 1});
      },
      '\n');
  for (const std::string& line : split(commands, '\n')) {
    if (trim(line).starts_with('#') && !line.starts_with("#!")) continue;
    bool is_command = true;
    bool is_written = false;
    for (const std::string& word : words_between(join(split(line, '>'), " -o "), "\"')<,")) {
      const std::string name = word.substr(word.rfind('=') + 1);
      // As in "$HERE/run.sh", or what is left of "$(dirname "$0")/run.sh".
      const std::string from_folder =
          name.starts_with('$') || name.starts_with('/') ? name.substr(name.find('/') + 1) : name;
      if (!is_written && (contains(name, "/") || contains(name, "."))) {
        add_named_code(path_beside(folder_ + "/", name));
        add_named_code(path_beside(own_folder + "/", from_folder));
      } else if (is_command && word == name && !is_plumbing(word) && !on_path(word).empty()) {
        add_once(found_.programs_on_path, on_path(word));
      }
      is_written = word == "-o";
      is_command = is_command && (word != name || has(before_command, word) || is_wrapper(word) ||
                                  word.starts_with('-') || is_digit(word[0]));
    }
  }
}

void SourceFinder::read_imports(std::string_view text, const std::string& own_folder) {
  for (const std::string& line : split(join(split(text, ';'), "\n"), '\n')) {
    const Strings parts = words_between(line, ",()");
    if (parts.size() < 2 || (parts[0] != "import" && parts[0] != "from")) continue;
    // In "from a import b", b may be a module too.
    Strings modules(parts.begin() + 1, parts[0] == "from" ? parts.begin() + 2 : parts.end());
    for (size_t i = 3; parts[0] == "from" && i < parts.size(); ++i) modules.push_back(parts[1] + "." + parts[i]);
    const size_t dots = std::min(parts[1].find_first_not_of('.'), parts[1].size());
    std::string package = own_folder;
    for (size_t i = 1; i < dots; ++i) package = parent_of(package);
    for (const std::string& module : modules) {
      for (std::string path : dots > 0 ? Strings{package} : import_roots_) {
        for (const std::string& part : words_between(module, ".")) {
          path += "/" + part;
          if (is_file(path + ".py")) add_script(path + ".py");
          if (is_file(path + "/__init__.py")) add_script(path + "/__init__.py");
        }
      }
    }
  }
}

void SourceFinder::add_module(const std::string& name) {
  const std::string path = folder_ + "/" + join(split(name, '.'), "/");
  import_roots_ = {folder_};
  for (const std::string& file : {path + ".py", path + "/__main__.py"}) {
    if (!is_file(file)) continue;
    add_script(file);
    return read_imports("import " + name, folder_);
  }
  add_once(found_.modules, split(name, '.').front());
}

// Returns the launcher that the next word is for. That is none once one has been given its work.
std::string SourceFinder::add_argument(const std::string& launcher, const std::string& flag, const std::string& word) {
  const std::string path = path_beside(folder_ + "/", word.substr(word.starts_with('-') ? word.find('=') + 1 : 0));
  if (is_interpreter(launcher) && !word.starts_with('-')) {
    const bool is_inline = flag == "-e" || (flag.size() <= 4 && flag.starts_with('-') && flag.ends_with('c'));
    if (flag == "-m") {
      add_module(word);
    } else if (is_file(path)) {
      add_script(path);
    } else if (is_inline && family_of(launcher) == "python") {
      import_roots_ = {folder_};
      read_imports(word, folder_);
    } else if (is_inline) {
      read_shell_text(word, folder_);
    } else {
      return launcher;
    }
    return {};
  }
  if (is_wrapper(launcher) && !contains(word, "/") && !on_path(word).empty()) {
    add_program(word);
    return is_launcher(word) ? word : "";
  }
  if (!is_file(path)) return launcher;
  const bool is_code = is_script(path) || is_program(path);
  if (is_wrapper(launcher) && is_code && !is_launcher(word)) {
    add_script(path);
    return {};
  }
  add_once(is_code ? found_.other_code : found_.data, path);
  return is_wrapper(launcher) && is_launcher(word) ? word : launcher;
}

void SourceFinder::add_command(const Strings& words) {
  add_program(words.front());
  std::string launcher = is_launcher(words.front()) ? words.front() : "";
  for (size_t i = 1; i < words.size(); ++i) launcher = add_argument(launcher, words[i - 1], words[i]);
}

}  // namespace rigfit::tune
