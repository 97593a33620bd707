#include "base/format.hpp"
#include "cli/manuals.hpp"
#include "model/record.hpp"

namespace rigfit::cli {
namespace {

// Quotes and dashes must stay ASCII, or an example could not be pasted.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return escaped;
}

std::string heading(const std::string& page, const std::string& summary, const std::string& usage) {
  return formatted(".TH {} 1 \"\" \"rigfit {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}\n",
                   roff(uppercase(page)), rigfit_version(), roff(page), roff(summary), roff(usage));
}

std::string item(std::string_view name, std::string_view placeholder, std::string_view text) {
  return formatted(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(name), roff(placeholder), roff(text));
}

std::string page_of(const Command& command) {
  std::string usage = "rigfit " + command.name + " [OPTIONS]";
  std::string options;
  for (const Option& option : command.options) {
    if (option.flag.empty()) continue;
    const std::string more = option.takes() == Option::Takes::many ? "..." : "";
    if (!option.is_flag()) usage += formatted(" {}{}", option.flag, more);
    options += item(option.flag, std::string(option.placeholder) + more, option.help);
  }
  return heading("rigfit-" + command.name, command.summary, usage) + ".SH OPTIONS\n" + options +
         ".SH SEE ALSO\n.BR rigfit (1)\n";
}

std::string main_page(const std::vector<Command>& commands) {
  std::string page = heading("rigfit", purpose, "rigfit COMMAND [OPTIONS]") + ".SH COMMANDS\n";
  for (const Command& command : commands) page += item("rigfit-" + command.name + "(1)", "", command.summary);
  page += ".SH EXIT STATUS\n";
  for (const auto& [code, meaning] : {std::pair{ExitCode::done, "Done"},
                                      {ExitCode::negative, "A negative answer, such as no runtime that fits"},
                                      {ExitCode::bad_usage, "Bad usage or input"},
                                      {ExitCode::machine_failed, "The system or a driver failed"},
                                      {ExitCode::interrupted, "Interrupted"}})
    page += item(std::to_string(static_cast<int>(code)), "", meaning);
  return page + ".SH ENVIRONMENT\n" +
         item("RIGFIT_HOME", "", "Where results are stored (default ~/.local/share/rigfit)") +
         item("RIGFIT_DEVICE_LOCK", "", "The file through which tunings take turns at a device; empty for none") +
         ".SH SEE ALSO\nThe guides and the file formats, under share/doc/rigfit.\n";
}

}  // namespace

Files man_pages(const std::vector<Command>& commands) {
  Files pages = {{"man/man1/rigfit.1", main_page(commands)}};
  for (const Command& command : commands) pages["man/man1/rigfit-" + command.name + ".1"] = page_of(command);
  return pages;
}

}  // namespace rigfit::cli
