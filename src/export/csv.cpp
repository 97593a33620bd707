#include <algorithm>
#include <array>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "export/formats.hpp"

namespace rigfit {
namespace {

// A spreadsheet drops the blanks and quotes before it.
bool starts_a_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \""), text.size()));
  constexpr std::array signs = {"=",  "+",  "-",  "@",
                                "＝", "＋", "－", "＠"};  // East Asian versions take the wide ones too
  return std::any_of(signs.begin(), signs.end(), [&](const char* sign) { return text.starts_with(sign); });
}

std::string cell_text(const Value& cell) {
  if (!cell.is_text())
    return cell.is_null() ? "" : cell.is_number() || cell.is_bool() ? json_line(cell) : cell_text(json_line(cell));
  // A spreadsheet that splits at semicolons does not see our quotes. It starts a cell after each semicolon, and takes a
  // quote there for that cell's own. Tabs and line breaks are written as escapes.
  Strings parts = split(printable(cell.text()), ';');
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::string_view part = trim(parts[i]);
    const bool meets_a_quote = i > 0 && (part.starts_with('"') || (part.empty() && i + 1 == parts.size()));
    if (meets_a_quote || starts_a_formula(part)) parts[i].insert(0, 1, '\'');
  }
  const std::string text = join(parts, ";");
  return text.find_first_of(",;\"") == std::string::npos ? text : formatted("\"{}\"", join(split(text, '"'), "\"\""));
}

}  // namespace

Rows rows_of(const Profile& profile) {
  Rows rows = {{"hostname", "device", "device_name", "backend", "name", "params", "value", "unit", "low", "high",
                "ceiling", "samples", "origin", "method", "flags"}};
  for (const Measurement& figure : profile.measurements) {
    const Subject& subject = figure.subject;
    const Device* device = profile.host.find(subject.device);
    rows.push_back({profile.stamp.hostname, subject.device, device != nullptr ? device->name : "",
                    encode(subject.backend), subject.name, config_text(subject.params), figure.value, figure.unit,
                    encode(figure.low), encode(figure.high), encode(figure.ceiling), encode(figure.samples),
                    figure.origin, figure.method, join(figure.flags, " ")});
  }
  return rows;
}

Rows rows_of(const std::vector<Tuning>& tunings) {
  Strings parameters;
  for (const Tuning& tuning : tunings) {
    for (const Trial& trial : tuning.trials) {
      for (const Value::Member& member : trial.config.members()) add_once(parameters, member.key);
    }
  }
  Rows rows = {{"device", "device_name", "context"}};
  rows[0].insert(rows[0].end(), parameters.begin(), parameters.end());
  rows[0].insert(rows[0].end(), {"value", "unit", "status", "reason"});
  for (const Tuning& tuning : tunings) {
    for (const Trial& trial : tuning.trials) {
      Value::Array row = {tuning.device, tuning.hardware ? tuning.hardware->name : "", config_text(tuning.context)};
      for (const std::string& name : parameters)
        row.push_back(trial.config.find(name) != nullptr ? trial.config.at(name) : Value());
      row.insert(row.end(), {encode(trial.value), tuning.unit, encode(trial.status), trial.reason});
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

std::string as_csv(const Rows& rows) {
  std::string text;
  for (const Value::Array& row : rows) {
    Strings cells;
    for (const Value& cell : row) cells.push_back(cell_text(cell));
    text += join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace rigfit
