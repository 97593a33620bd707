#include "tune/scripts.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "tune/script_text.hpp"

namespace rigfit::tune {
namespace {

constexpr size_t max_scripts = 1000;
constexpr size_t max_folders = 16;  // in which a name is looked for
constexpr size_t max_bytes_read = MiB;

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
  static const Strings names = words(
      "env taskset numactl nice ionice chrt time timeout stdbuf nohup setsid sudo srun mpirun mpiexec uv poetry "
      "prlimit chroot unshare");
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

// As in "$HERE/run.sh", or what is left of "$(dirname "$0")/run.sh".
std::string without_variable(const std::string& name) {
  return name.starts_with('$') || name.starts_with('/') ? name.substr(name.find('/') + 1) : name;
}

// The shell's own words, and tools that only carry its data about.
bool is_plumbing(const std::string& word) {
  static const Strings names = words(
      "echo printf test [ true false cat sleep mkdir rmdir rm mv cp ln touch cd kill pwd date seq head tail tee tr cut "
      "wc dirname basename realpath mktemp chmod");
  return has(names, word);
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
  if (file.empty() && is_path && may_be_unbuilt_) return;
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
  if (read_.size() >= max_scripts || !read_.insert(path).second) return;
  add_once(found_.scripts, path);
  const std::string text = start_of(path, max_bytes_read);
  if (text.find('\0') != std::string::npos) return;  // such as a .jar

  if (path.ends_with(".py") || (text.starts_with("#!") && contains(text.substr(0, text.find('\n')), "python"))) {
    const std::string own_folder = parent_of(real_path(path).value_or(path));
    if (import_depth_ == 0) add_import_roots({own_folder, folder_});
    read_python_text(text, own_folder);
  } else if (path.ends_with(".pl") || path.ends_with(".pm")) {
    read_perl_text(text, parent_of(path));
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

// What follows a word that tells what it is: `cd sub`, `. ./common.env`, `python -m bench`.
void SourceFinder::add_operand(const std::string& before, const std::string& word, Strings& folders) {
  if (before == "-m" && is_letter(word[0])) add_local_module(word);
  const std::string name = without_variable(word);
  for (const std::string& folder : Strings(folders)) {
    const std::string path = path_beside(folder + "/", name);
    if ((before == "cd" || before == "pushd") && is_folder(path) && folders.size() < max_folders)
      add_once(folders, path);
    if ((before == "." || before == "source") && is_file(path)) add_script(path);
  }
}

// Without parsing it: any word that names a script or a program counts.
void SourceFinder::read_shell_text(std::string_view text, const std::string& own_folder) {
  static const Strings before_command = words("exec then do else if while until ! command");
  Strings folders = {folder_, own_folder};
  const auto add_path = [&](const std::string& name) {
    add_named_code(path_beside(folder_ + "/", name));
    for (const std::string& folder : Strings(folders))
      add_named_code(path_beside(folder + "/", without_variable(name)));
  };
  std::string commands(text);
  std::replace_if(
      commands.begin(), commands.end(),
      [](char c) {
        return contains(";|&(`", {&c, 1});
      },
      '\n');
  for (const std::string& line : split(commands, '\n')) {
    if (trim(line).starts_with('#') && !line.starts_with("#!")) continue;
    for (const std::string& quoted : quoted_texts(line.substr(0, line.find('>')))) {
      if (contains(quoted, " ")) add_path(quoted);
    }
    bool is_command = true;
    std::string before;
    for (const std::string& word : words_between(join(split(line, '>'), " -o "), "\"')<,")) {
      const std::string name = word.substr(word.rfind('=') + 1);
      add_operand(before, word, folders);
      if (word.starts_with("PYTHONPATH=")) add_python_path(name);
      if (is_command && word == "make") add_makefile();
      if (before != "-o" && (contains(name, "/") || contains(name, "."))) {
        add_path(name);
      } else if (is_command && word == name && !is_plumbing(word) && !on_path(word).empty()) {
        add_once(found_.programs_on_path, on_path(word));
      }
      before = word;
      is_command = is_command && (word != name || has(before_command, word) || is_wrapper(word) ||
                                  word.starts_with('-') || is_digit(word[0]));
    }
  }
}

void SourceFinder::add_makefile() {
  for (const char* name : {"/GNUmakefile", "/Makefile"}) {
    if (is_file(folder_ + name)) return add_script(folder_ + name);
  }
}

void SourceFinder::read_perl_text(std::string_view text, const std::string& own_folder) {
  for (const std::string& statement : split(text, ';')) {
    const Strings parts = words(statement);
    const auto use = std::find(parts.begin(), parts.end(), "use");
    if (parts.end() - use < 2) continue;
    const std::string file = join(words_between(use[1], ":"), "/") + ".pm";
    for (const std::string& root : {own_folder, own_folder + "/lib", folder_}) {
      if (is_file(root + "/" + file)) add_script(root + "/" + file);
    }
  }
  read_shell_text(text, own_folder);
}

void SourceFinder::add_import_roots(const Strings& folders) {
  for (const std::string& folder : folders) {
    if (import_roots_.size() < max_folders && is_folder(folder)) add_once(import_roots_, folder);
  }
}

void SourceFinder::add_python_path(const std::string& list) {
  for (const std::string& entry : split_path_list(list)) {
    if (!entry.empty()) add_import_roots({path_beside(folder_ + "/", entry)});
  }
}

void SourceFinder::read_python_text(std::string_view text, const std::string& own_folder) {
  for (const std::string& line : split(text, '\n')) {
    const bool extends_path = contains(line, "sys.path");
    if (!extends_path && !contains(line, "subprocess.") && !contains(line, "os.system") && !contains(line, "os.exec"))
      continue;
    for (const std::string& quoted : quoted_texts(line)) {
      const std::string name = without_variable(quoted);
      if (extends_path) {
        add_import_roots({path_beside(own_folder + "/", name), path_beside(parent_of(own_folder) + "/", name),
                          path_beside(folder_ + "/", quoted)});
      } else if (contains(quoted, ".") || contains(quoted, "/")) {
        read_shell_text(quoted, own_folder);
      }
    }
    if (extends_path) add_import_roots({parent_of(own_folder)});
  }
  ++import_depth_;
  for (const auto& [dots, modules] : python_imports(text)) {
    std::string package = own_folder;
    for (size_t i = 1; i < dots; ++i) package = parent_of(package);
    const Strings roots = dots > 0 ? Strings{package} : import_roots_;
    for (const std::string& module : modules) {
      for (std::string path : roots) {
        for (const std::string& part : words_between(module, ".")) {
          path += "/" + part;
          if (is_file(path + ".py")) add_script(path + ".py");
          if (is_file(path + "/__init__.py")) add_script(path + "/__init__.py");
        }
      }
    }
  }
  --import_depth_;
}

bool SourceFinder::add_local_module(const std::string& name) {
  add_import_roots({folder_});
  for (const std::string& root : Strings(import_roots_)) {
    const std::string path = root + "/" + join(split(name, '.'), "/");
    for (const std::string& file : {path + ".py", path + "/__main__.py"}) {
      if (!is_file(file)) continue;
      add_script(file);
      read_python_text("import " + name, root);
      return true;
    }
  }
  return false;
}

// Returns the launcher that the next word is for. That is none once one has been given its work.
std::string SourceFinder::add_argument(const std::string& launcher, const std::string& flag, const std::string& word) {
  const std::string path = path_beside(folder_ + "/", word.substr(word.starts_with('-') ? word.find('=') + 1 : 0));
  if (is_interpreter(launcher) && !word.starts_with('-')) {
    const bool is_inline = flag == "-e" || (flag.size() <= 4 && flag.starts_with('-') && flag.ends_with('c'));
    if (flag == "-m") {
      if (!add_local_module(word)) add_once(found_.modules, split(word, '.').front());
    } else if (is_file(path) || is_file(path + "/__main__.py")) {
      add_script(is_file(path) ? path : path + "/__main__.py");
    } else if (is_inline && family_of(launcher) == "python") {
      add_import_roots({folder_});
      read_python_text(word, folder_);
    } else if (is_inline) {
      read_shell_text(word, folder_);
      for (const std::string& name : words_between(word, ";|&()<>\"'")) {
        const std::string file = path_beside(folder_ + "/", name);
        if (is_file(file) && !is_script(file) && !is_program(file)) add_once(found_.data, file);
      }
    } else {
      return launcher;
    }
    return {};
  }
  if (is_wrapper(launcher) && word.starts_with("PYTHONPATH=")) add_python_path(word.substr(word.find('=') + 1));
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
  if (family_of(words.front()) == "make") add_makefile();
  std::string launcher = is_launcher(words.front()) ? words.front() : "";
  for (size_t i = 1; i < words.size(); ++i) launcher = add_argument(launcher, words[i - 1], words[i]);
}

}  // namespace rigfit::tune
