#include "base/format.hpp"
#include "cli/manuals.hpp"

namespace rigfit::cli {
namespace {

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result += contains(special, {&c, 1}) ? std::string{'\\', c} : std::string{c};
  return result;
}

std::string zsh_word(const std::string& text) { return "'" + join(split(text, '\''), "'\\''") + "'"; }
std::string fish_word(std::string_view text) { return "'" + escaped(text, "\\'") + "'"; }

std::string bash(const std::vector<Command>& commands) {
  Strings names;
  std::string cases;
  for (const Command& command : commands) {
    Strings flags = {"--help"};
    for (const Option& option : command.options) {
      if (option.is_flag()) flags.emplace_back(option.flag);
    }
    names.push_back(command.name);
    cases += formatted("      {}) choices='{}' ;;\n", command.name, join(flags, " "));
  }
  return formatted(R"sh(_rigfit() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} choices=
  if ((COMP_CWORD == 1)); then
    choices='{} --help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}}
complete -o default -F _rigfit rigfit
)sh",
                   join(names, " "), cases);
}

std::string zsh(const std::vector<Command>& commands) {
  std::string summaries;
  std::string cases;
  for (const Command& command : commands) {
    summaries += "  " + zsh_word(command.name + ":" + command.summary) + "\n";
    cases += "  " + command.name + ") _arguments -S";
    for (const Option& option : command.options) {
      if (!option.is_flag()) continue;
      const std::string value =
          option.takes() == Option::Takes::nothing ? "" : ":" + escaped(option.placeholder, ":") + ":_files";
      cases += " \\\n    " + zsh_word(formatted("{}{}[{}]{}", option.takes() == Option::Takes::many ? "*" : "",
                                                option.flag, escaped(option.help, "[]\\"), value));
    }
    cases += " '*:file:_files' ;;\n";
  }
  return formatted(R"sh(#compdef rigfit
local -a summaries=(
{})
if ((CURRENT == 2)); then
  _describe command summaries
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
                   summaries, cases);
}

std::string fish(const std::vector<Command>& commands) {
  std::string script;
  for (const Command& command : commands) {
    script += formatted("complete -c rigfit -n __fish_use_subcommand -f -a {} -d {}\n", command.name,
                        fish_word(command.summary));
    for (const Option& option : command.options) {
      if (!option.is_flag()) continue;
      script += formatted("complete -c rigfit -n '__fish_seen_subcommand_from {}' {}{} -d {}\n", command.name,
                          option.flag.starts_with("--") ? formatted("-l {}", option.flag.substr(2))
                                                        : formatted("-s {}", option.flag.substr(1)),
                          option.takes() == Option::Takes::nothing ? "" : " -r", fish_word(option.help));
    }
  }
  return script;
}

}  // namespace

Files completions(const std::vector<Command>& commands) {
  return {{"bash-completion/completions/rigfit", bash(commands)},
          {"zsh/site-functions/_rigfit", zsh(commands)},
          {"fish/vendor_completions.d/rigfit.fish", fish(commands)}};
}

}  // namespace rigfit::cli
