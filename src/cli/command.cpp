#include "cli/command.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/error.hpp"
#include "base/format.hpp"
#include "cli/manuals.hpp"
#include "model/record.hpp"
#include "platform/files.hpp"
#include "resolve/embedding.hpp"
#include "views/table.hpp"

namespace rigfit::cli {
namespace {

std::string overview(const std::vector<Command>& commands) {
  Table table("ll");
  for (const Command& command : commands) table.add({command.name, command.summary});
  return formatted("{}\n\nUsage: rigfit COMMAND [OPTIONS]\n\n{}\n'rigfit COMMAND --help' lists a command's options.\n",
                   purpose, table.text());
}

std::string parser_name(const Option& option) {
  return std::string(option.flag.starts_with('[') ? option.flag.substr(1, option.flag.size() - 2) : option.flag);
}

// The parser only gathers each option's words. Their types and ranges are the request's, as the library needs them too.
void declare(CLI::App& parser, const Option& option, Strings& words) {
  const std::string name = parser_name(option);
  const std::string help(option.help);
  const auto add = [&words](const std::string& word) { words.push_back(word); };
  if (option.takes() == Option::Takes::nothing) {
    parser.add_flag_callback(
        name, [add] { add(""); }, help);
    return;
  }
  CLI::Option* added = nullptr;
  if (option.takes() == Option::Takes::one) {
    added = parser.add_option_function<std::string>(name, add, help);
  } else if (option.is_flag()) {
    // One at a time, or the parser would split a value such as [1,2] at its commas.
    added = parser.add_option_function<std::string>(name, add, help)->trigger_on_parse();
  } else {
    added = parser.add_option(name, words, help);
  }
  added->type_name(std::string(option.placeholder))->required(option.is_required());
}

// Before the parser, whose own message would name no alternative.
void refuse_unknown_flags(const Command& command, const Strings& words) {
  Strings known = {"--help", "-h"};
  for (const Option& option : command.options) {
    if (option.is_flag()) known.emplace_back(option.flag);
  }
  for (const std::string& word : words) {
    if (word == "--") return;
    const std::string flag = word.substr(0, word.find('='));
    if (flag.size() > 1 && flag[0] == '-' && !is_digit(flag[1]) && !has(known, flag) && !has(known, flag.substr(0, 2)))
      throw InputError(0, unknown_name("flag", flag, known));
  }
}

ExitCode parse_and_run(const Command& command, const Strings& words, Console& console) {
  refuse_unknown_flags(command, words);
  CLI::App parser(command.summary, "rigfit " + command.name);
  parser.allow_windows_style_options(false);  // a path may start with a slash
  const Options& options = command.options;
  std::vector<Strings> given(options.size());
  auto own_end = words.end();
  for (size_t i = 0; i < options.size(); ++i) {
    if (options[i].flag == operations::trailing_command) {
      parser.footer(formatted("{}...\n  {}", options[i].flag, options[i].help));
      own_end = std::find(words.begin(), words.end(), "--");
      if (own_end != words.end()) given[i].assign(own_end + 1, words.end());
    } else if (!options[i].flag.empty()) {
      declare(parser, options[i], given[i]);
    }
  }
  try {
    parser.parse(Strings(std::make_reverse_iterator(own_end), words.rend()));
  } catch (const CLI::CallForHelp&) {
    print(parser.help());
    return ExitCode::done;
  } catch (const CLI::ParseError& error) {
    throw InputError(0, formatted("{}; see 'rigfit {} --help'", error.what(), command.name));
  }
  for (size_t i = 0; i < options.size(); ++i) {
    for (const std::string& word : given[i]) options[i].set_from_word(word);
  }
  console.start(options);
  return command.run();
}

// A step of the build.
ExitCode write_manuals(const std::vector<Command>& commands, const std::string& share_folder) {
  for (const Files& files : {man_pages(commands), completions(commands)}) {
    for (const auto& [path, text] : files) save_atomically(share_folder + "/" + path, text);
  }
  return ExitCode::done;
}

}  // namespace

ExitCode dispatch(const std::vector<Command>& commands, const Strings& words, Console& console) {
  if (words.empty()) {
    print_to_error(overview(commands));
    return ExitCode::bad_usage;
  }
  const std::string& first = words.front();
  if (first == "--internal-manuals" && words.size() == 2) return write_manuals(commands, words[1]);
  if (first == "--internal-embed" && words.size() == 4) {
    write_embedding_source(words[1], words[2], words[3]);
    return ExitCode::done;
  }
  if (first == "help" && words.size() > 1) return dispatch(commands, {words[1], "--help"}, console);
  if (first == "help" || first == "--help" || first == "-h" || first == "--version") {
    print(first == "--version" ? "rigfit " + rigfit_version() + "\n" : overview(commands));
    return ExitCode::done;
  }
  if (first.starts_with('-'))
    throw InputError(0, unknown_name("flag", first, {"--help", "--version"}) + "; other flags follow the command");
  Strings names;
  for (const Command& command : commands) {
    if (command.name == first) return parse_and_run(command, {words.begin() + 1, words.end()}, console);
    names.push_back(command.name);
  }
  throw InputError(0, unknown_name("command", first, names));
}

}  // namespace rigfit::cli
