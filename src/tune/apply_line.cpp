#include "tune/apply_line.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/json.hpp"
#include "platform/files.hpp"
#include "tune/command_line.hpp"

namespace rigfit::tune {
namespace {

constexpr int example_port = 8080;

std::string shell_word(std::string_view word, const Secrets& secrets) {
  std::string result;
  size_t at = 0;
  for (const Secrets::Span& span : secrets.find(word)) {
    result += formatted("{}\"${{{}:?}}\"", shell_text(word.substr(at, span.begin - at)), span.variable);
    at = span.end;
  }
  return word.empty() ? "''" : result + shell_text(word.substr(at));
}

}  // namespace

// For any POSIX shell. A control character could steer the terminal, and a pasted tab completes a name, so printf
// makes those. A line break can only stand as it is.
std::string shell_text(std::string_view text) {
  const bool is_plain = std::all_of(text.begin(), text.end(), [](char c) {
    return is_letter(c) || is_digit(c) || contains("_-./=:,+", {&c, 1});
  });
  if (is_plain && !text.starts_with('=')) return std::string(text);  // zsh expands =name
  std::string result = "'";
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool is_c1_control = byte == 0xc2 && at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) < 0xa0;
    if (is_c1_control) {
      result += formatted(R"sh('"$(printf '\302\{:03o}')"')sh", static_cast<unsigned char>(text[++at]));
    } else if ((byte < 0x20 && byte != '\n') || byte == 0x7f) {
      result += formatted(R"sh('"$(printf '\{:03o}')"')sh", byte);
    } else {
      result += byte == '\'' ? R"('\'')" : text.substr(at, 1);
    }
  }
  return result + "'";
}

Strings exec_arguments(const Job& job, const Value& config) {
  return job.kernel ? Strings{} : CommandLine(job, config, example_port).argument_templates();
}

std::string apply_line(const Job& job, const Host& host, const Facts& facts, bool is_pinned, const Value& config,
                       const Secrets& secrets) {
  Strings words;
  const auto add = [&](const Strings& more) {
    for (const std::string& word : more) words.push_back(shell_word(word, secrets));
  };
  words.insert(words.end(), {"rigfit", job.kernel ? "resolve" : "exec", shell_text(job.app)});
  if (facts.device_id != host.default_device().id || (is_pinned && facts.device_id != "cpu"))
    words.insert(words.end(), {"--device", shell_text(facts.device_id)});
  if (facts.backend != host.usable_backends(*host.find(facts.device_id)).front())
    words.insert(words.end(), {"--backend", name_of(*facts.backend)});
  for (const auto& [key, value] : job.context.members()) {
    if (!value.is_text() || !secrets.is_in(value.text()))
      add({"--context", key + "=" + (value.is_text() ? value.text() : json_line(value))});
  }
  if (job.kernel) return join(words, " ");

  const std::string exec = join(words, " ") + " --";
  words.clear();
  if (job.folder != real_path(".")) words = {"cd", shell_text(job.folder), "&&"};
  // What the last trial built is still there, and may be one that failed.
  if (!job.prepare.empty()) {
    words.push_back(exec);
    add(CommandLine(job, config, example_port).prepare_templates());
    words.emplace_back("&&");
  }
  words.push_back(exec);
  add(exec_arguments(job, config));
  return join(words, " ");
}

}  // namespace rigfit::tune
