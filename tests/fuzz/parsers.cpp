// The small languages, and what workers say.

#include <cmath>
#include <set>

#include "base/encoding.hpp"
#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/toml.hpp"
#include "base/units.hpp"
#include "base/version.hpp"
#include "expr/reasoning.hpp"
#include "expr/text_template.hpp"
#include "fuzz/targets.hpp"
#include "measure/worker.hpp"
#include "platform/processors.hpp"
#include "probe/assemble.hpp"
#include "probe/doctor.hpp"
#include "probe/masks.hpp"
#include "probe/sources.hpp"
#include "search/search.hpp"
#include "tune/execution.hpp"
#include "tune/kernel/array_file.hpp"
#include "tune/kernel/worker.hpp"
#include "tune/metric_reader.hpp"
#include "tune/outputs.hpp"
#include "tune/replay.hpp"
#include "views/host_summary.hpp"

namespace rigfit::fuzz {
namespace {

void use_expression(std::string_view input) {
  static const Strings known = {"u", "x", "vendor", "words"};
  const auto find = [](std::string_view name) -> std::optional<expr::Names::Binding> {
    if (!has(known, name)) return std::nullopt;
    return {{static_cast<expr::Slot>(std::find(known.begin(), known.end(), name) - known.begin()), name == "vendor"}};
  };
  const Expression expression(std::string(input), {find, [] { return known; }, 3}, {});
  expr::implies(expression.root(), expression.root());
  const bool never = expr::is_contradiction(expression.root());
  expr::PartialScope scope;
  scope.known = {{1, 6}, {2, "nvidia"}, {3, expr::spaced_words("NVIDIA A100")}};
  json_line(expression.value(scope));
  const auto holds = expression.holds(scope);
  require(!never || holds != true, "a contradiction never holds");
  if (holds != true) static_cast<void>(expression.explain(scope, "the name"));
}

void use_toml(std::string_view input) {
  const Value document = parse_toml(input);
  require(document.is_object(), "a TOML document is a table");
  require(is_valid_utf8(input), "only UTF-8 is accepted");
}

void use_template(std::string_view input) {
  const Value value = Value::Array{1, "{b}"};
  std::string missing;
  const auto text = TextTemplate(input, {"a", "b.c"}, {})
                        .fill([&](const std::string& key) { return key == "a" ? &value : nullptr; }, missing);
  require(text.has_value() == missing.empty(), "a missing key is named");
  require(input.find_first_of("{}") != std::string_view::npos || text == input, "plain text is unchanged");
}

// With the other short texts of the environment and the command line.
void use_masks(std::string_view input) {
  const std::vector<size_t> picked = apply_mask(input, {"GPU-11c0ffee", "GPU-22c0ffee", "MIG-22c0"});
  const std::set<size_t> distinct(picked.begin(), picked.end());
  require(distinct.size() == picked.size() && (picked.empty() || *distinct.rbegin() < 3), "each device is picked once");
  const Strings lines = split(input, '\n');
  const Device first{.uuid = "00000000000000a1"};
  const Device second;
  const AmdVisibility seen = amd_visibility({&first, &second}, {{rocr_mask, lines.front()}, {hip_mask, lines.back()}});
  require(seen.order.size() + seen.hidden_by.size() == 2, "a device is visible or hidden");
  parse_cpu_list(input);
  Version::find_in(input);
  if (lines.size() > 2) parse_duration(lines[1]);
}

void use_csv(std::string_view input) {
  tune::Replay replay(scratch("space.csv", input));
  for (const tune::Point& row : replay.space().rows.value()) replay.run(replay.space().config_at(row), std::nullopt);
}

void use_npy(std::string_view input) {
  tune::compare_files(input, input, std::nullopt, {});
  const std::string path = scratch("array.npy", input);
  const Number type = input.size() % 2 == 0 ? Number::bf16 : Number::uint8;
  require(std::ssize(tune::read_array_file(path, type)) == tune::array_file_count(path, type) * bits_of(type) / 8,
          "an array has its stated size");
}

Strings npy_seeds() {
  const auto file = [](const std::string& type, size_t bytes) {
    std::string header = "{'descr': '" + type + "', 'fortran_order': False, 'shape': (3, 1), }";
    header.resize(118, ' ');
    return std::string("\x93NUMPY\1\0\x76\0", 10) + header + std::string(bytes, '?');
  };
  return {file("<f4", 12), file(">u2", 6), file("|u1", 3)};
}

// What a trial's program printed, against the baseline's.
void use_output(std::string_view input) {
  const auto sections = sections_of(input);
  const std::string& found = sections.front().second;
  tune::compare_exactly(found, sections.back().second);
  tune::compare_numbers(found, sections.back().second, {.tolerance = {{.rtol = 0.1}}});
  tune::compare_files(found, sections.back().second, Number::fp32, {.min_cosine = 0.9});
  const tune::Metric metric =
      sections.size() == 1 ? tune::Metric{.regex = Pattern("rate (\\S+)")} : tune::Metric{.pointer = sections[1].first};
  require(std::isfinite(tune::read_metric(metric, {.out = found}).value), "a metric is finite");
}

void use_source_reports(const Value& messages) {
  std::vector<SourceReport> reports;
  for (const Source& source : all_sources()) {
    const Value* message = messages.find(source.name);
    reports.push_back(message != nullptr ? decoded<SourceReport>(*message) : SourceReport{});
    reports.back().source = source.name;
  }
  const Host host = assemble_host({}, {.id = "cpu", .kind = DeviceKind::cpu}, std::move(reports));
  host_summary(host, true);
  problems_summary(host, diagnose(host));
}

void use_messages(std::string_view input) {
  const Value messages = parse_json(input);
  if (const Value* reports = messages.find("probe")) use_source_reports(*reports);
  if (const Value* answer = messages.find("measure")) encode(decoded<StepReply>(*answer));
  if (const Value* run = messages.find("command")) encode(decoded<tune::Execution>(*run));
  if (const Value* report = messages.find("kernel")) encode(decoded<tune::KernelReport>(*report));
  if (const Value* reading = messages.find("monitor")) encode(decoded<Reading>(*reading));
}

}  // namespace

std::vector<Target> parser_targets() {
  return {
      {"expression", use_expression,
       [] {
         return Strings{"x >= 90 and not u or vendor in ['AMD', 'nvidia']", "model('A100') and glob(vendor, 'n*a')",
                        "min(x ** 2, 1 << 4) // ceil_div(7, 2) % 3 if 1 < x <= 6 else -1.5e3",
                        "round(log2(x * GiB), 2) + abs(~0x1F ^ 3) + [1, 2][-1]",
                        "measured('a.b', n=1) > 0 or 'a' * 2 == '\\x41'"};
       }},
      {"toml", use_toml,
       [] {
         return Strings{
             "a = 1 # one\nb.c.d = -0.5\nb.c.e = [ 'x', [true], # list\n {f = 0, g.h = \"\"},\n]\nb.i = {}\n",
             "\n[[a]]\na.a = 1\n[b]\n\ta = [ ]\n[[a]] # again\na.b = 'a'\nb = 10.25"};
       }},
      {"template", use_template,
       [] {
         return Strings{"{{{a}}} ${HOME} ${a}", "-x={b.c}"};
       }},
      {"masks", use_masks,
       [] {
         return Strings{"2,0,-1,1", "GPU-22,MIG-2", "0-3,8", "GPU-00000000000000a1,1\n1.5ms\n12.4"};
       }},
      {"csv", use_csv,
       [] {
         return Strings{"a,b,time_ms\n1,x,0.5\n2,\"y,\"\"\",\n4,,2\n", "title\na;Time_ms\r\n1.000;1,5\r\n2,5;3\r\n"};
       }},
      {"npy", use_npy, npy_seeds},
      {"output", use_output,
       [] {
         return Strings{"rate 1.5e3 nan -2", "log\n{\"a\": [{\"b\": 2}]}\n@@ /a/0/b\n{\"a\": 2.1}"};
       }},
      {"messages", use_messages, [] { return source_files("tests/fuzz/seeds", "messages-*"); }}};
}

}  // namespace rigfit::fuzz
