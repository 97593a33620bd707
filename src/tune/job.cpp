#include "tune/job.hpp"

#include <algorithm>

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/toml.hpp"
#include "base/units.hpp"
#include "platform/files.hpp"
#include "resolve/resolver.hpp"
#include "resolve/value_files.hpp"

namespace rigfit::tune {
namespace {

class JobScope final : public expr::Scope {
 public:
  JobScope(const Facts* facts, Value context) : facts_(facts), context_(std::move(context)) {}

  const Value& at(expr::Slot slot) override {
    if (kind_of(slot) == SlotKind::context) return context_.members()[index_of(slot)].value;
    return facts_ != nullptr ? facts_->at(index_of(slot)) : unknown_;
  }
  Value answer(const expr::Query& query) override { return facts_ != nullptr ? facts_->answer(query) : unknown_; }
  [[nodiscard]] bool is_undecided(const expr::Node& /*leaf*/) const override { return facts_ == nullptr; }

 private:
  const Facts* facts_;
  Value context_;
  Value unknown_;
};

Value flat_values(const Value& table, const std::string& file) {
  Value flat = Value::Object{};
  for (const auto& [key, plain] : flatten(table, file)) flat.set(key, plain.value);
  return flat;
}

void read_context(Job& job, const JobTarget& target) {
  if (const Value* table = job.document.find("context")) job.context = flat_values(*table, job.file);
  if (!target.listed_context.is_null()) {
    const Value own = flat_values(target.listed_context, job.file);
    for (const auto& [key, value] : own.members()) job.context.set(key, value);
  }
  Strings declared;
  for (const Value::Member& member : job.context.members()) declared.push_back(member.key);
  for (const std::string& pair : target.context) {
    const auto [key, text] = key_and_value(pair, "context");
    if (!job.file.empty() && !has(declared, key)) throw InputError(0, "context: " + unknown_name("key", key, declared));
    job.context.set(key, has(declared, key) ? typed_like(text, job.context.at(key)) : as_spelt(text));
  }
}

void read_search(const JobReader& reader, const Value& table) {
  Job& job = reader.job;
  refuse_unknown_keys(table, {"constraints", "budget", "duration", "seed", "repeats", "margin", "reach"});
  Fields fields(table);
  fields.optional("budget", job.budget);
  if (const Value* duration = table.find("duration")) job.search_seconds = seconds_in(*duration);
  fields.optional("seed", job.seed);
  fields.optional("repeats", job.repeats);
  fields.optional("margin", job.margin);
  fields.optional("reach", job.reach);
  if (!(job.reach >= 0 && job.reach <= 64))
    throw InputError(table.line(), "reach is a number of octaves, from 0 to 64");
  if (job.budget < 1 || job.repeats < 1 || !(job.margin >= 0 && job.margin < 1)) {
    throw InputError(table.line(), "budget and repeats must be at least 1, and margin a share such as 0.02");
  }
  const Value* constraints = table.find("constraints");
  if (constraints == nullptr) return;
  for (const Value& source : as_list(*constraints)) {
    job.space.constraints.push_back(reader.expression(source, job.space.parameters.size()));
  }
}

void read_depends(const JobReader& reader) {
  Job& job = reader.job;
  const Value* list = job.document.find("depends");
  if (list == nullptr) return;
  const auto path_in = [&](const Value& source) {
    std::string unused;
    const auto name = reader.text(source).fill([&](const std::string& key) { return job.context.find(key); }, unused);
    return path_beside(job.folder + "/", *name);
  };
  for (const Value& item : as_list(*list)) {
    if (!item.is_object()) {
      add_once(job.depends, path_in(item));
      continue;
    }
    refuse_unknown_keys(item, {"package", "python"});
    job.packages.push_back({.kind = DependencyKind::package, .name = item.at("package").text(), .listed = true});
    if (const Value* python = item.find("python")) job.packages.back().python = path_in(*python);
  }
}

// It need not lie in the space: it is whatever the application uses today.
void read_baseline(Job& job, const Value& table) {
  Strings names;
  for (const Parameter& parameter : job.space.parameters) names.push_back(parameter.name);
  const Value given = flat_values(table, job.file);
  refuse_unknown_keys(given, names);
  job.baseline = Value::Object{};
  for (const Parameter& parameter : job.space.parameters) {
    const Value* value = given.find(parameter.name);
    if (value == nullptr && !parameter.when)
      throw InputError(table.line(), formatted("the baseline gives no value for '{}'", parameter.name));
    if (value != nullptr) job.baseline->set(parameter.name, *value);
  }
  // A parameter that does not exist in the baseline may be given all the same.
  for (const Parameter& parameter : job.space.parameters) {
    Value without = *job.baseline;
    std::erase_if(without.members(), [&](const Value::Member& member) { return member.key == parameter.name; });
    if (parameter.when && !job.space.point_of(*job.baseline) && job.space.point_of(without)) job.baseline = without;
  }
}

}  // namespace

void JobReader::read_what_to_try() {
  const Value& document = job.document;
  Fields(document).optional("name", job.name);
  job.app = job.name;
  Fields(document).optional("app", job.app);
  if (job.app.empty() && document.find("app") != nullptr) throw InputError(document.at("app").line(), "'app' is empty");
  read_context(job, target);
  job.scope = std::make_unique<JobScope>(target.facts, job.context);
  job.space.outer = job.scope.get();

  for (const Value::Member& member : job.context.members()) placeholders.push_back(member.key);
  read_depends(*this);
  Fields(document).optional("secrets", job.secret_names);
  if (document.find("server") != nullptr) placeholders.emplace_back("port");
  read_space(document.at("space"));
  add_once(placeholders, "task");
  if (const Value* search = document.find("search")) read_search(*this, *search);
  job.space.require_satisfiable();
  if (const Value* baseline = document.find("baseline")) read_baseline(job, *baseline);
}

double seconds_in(const Value& duration) try {
  return parse_duration(plain_text(duration));
} catch (const InputError& error) {
  throw InputError(duration.line(), error.cause());
}

TextTemplate JobReader::text(const Value& source) const {
  if (contains(plain_text(source), std::string_view("\0", 1)))
    throw InputError(source.line(), "a command cannot carry a NUL character");
  return {plain_text(source), placeholders, {job.file, source.line()}};
}

Templates JobReader::texts(const Value* one_or_many) const {
  Templates all;
  if (one_or_many == nullptr) return all;
  for (const Value& source : as_list(*one_or_many)) all.push_back(text(source));
  return all;
}

Templates JobReader::command(const Value& list) const {
  if (!list.is_array() || list.items().empty())
    throw InputError(list.line(), R"(a command is a list such as ["./program", "--flag"]; no shell runs it)");
  return texts(&list);
}

std::map<std::string, TextTemplate> JobReader::variables(const Value* table) const {
  std::map<std::string, TextTemplate> all;
  if (table == nullptr) return all;
  for (const auto& [name, value] : table->members()) {
    if (!is_variable_name(name)) throw InputError(value.line(), formatted("'{}' is no variable's name", name));
    all.emplace(name, text(value));
  }
  return all;
}

// Parameters come first, so that one may be called `backend`.
Expression JobReader::expression(const Value& source, size_t visible_parameters) const {
  Strings parameters;
  for (size_t i = 0; i < visible_parameters; ++i) parameters.push_back(job.space.parameters[i].name);
  Strings context;
  for (const Value::Member& member : job.context.members()) context.push_back(member.key);
  const auto position = [](const Strings& names, std::string_view name) {
    return static_cast<size_t>(std::find(names.begin(), names.end(), name) - names.begin());
  };
  const auto find = [&](std::string_view name) -> std::optional<expr::Names::Binding> {
    if (has(parameters, name)) return {{Space::first_parameter_slot + position(parameters, name)}};
    if (has(context, name)) return {{slot_of(SlotKind::context, position(context, name))}};
    return Facts::binding(name);
  };
  const auto all = [&] {
    Strings known = parameters;
    known.insert(known.end(), context.begin(), context.end());
    for (const std::string& fact : Facts::all_names()) known.push_back(fact);
    return known;
  };
  Expression compiled(source.text(), {find, all, Facts::model_words}, {job.file, source.line()});
  bool asks_what_is_known = false;
  compiled.visit(
      [&](const expr::Node& node) { asks_what_is_known = asks_what_is_known || node.op == expr::Op::known; });
  if (asks_what_is_known) return compiled;
  // An unknown fact would silently let everything through.
  compiled.visit([&](const expr::Node& node) {
    if (target.facts == nullptr || node.op != expr::Op::name || kind_of(node.slot) != SlotKind::fact ||
        !job.scope->at(node.slot).is_null())
      return;
    job.warnings.emplace_back(
        compiled.place()
            .error(formatted("{} is unknown for this device, so what depends on it decides nothing",
                             Facts::name_at(index_of(node.slot))))
            .what());
  });
  return compiled;
}

}  // namespace rigfit::tune
