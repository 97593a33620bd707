#include "operations/core/options.hpp"

#include "base/fields.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/toml.hpp"
#include "base/units.hpp"

namespace rigfit::operations {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

void set_count(const Count& count, std::optional<int64_t> number, std::string_view name, const std::string& given) {
  if (!number || *number < count.min || *number > count.max) {
    const std::string upper = count.max < Count{}.max ? formatted(" to {}", count.max) : "";
    throw InputError(0, formatted("{} takes a whole number from {}{}, not '{}'", name, count.min, upper, given));
  }
  *count.field = number;
}

void set_share(const Share& share, std::string_view word, std::string_view name) {
  const std::string text(trim(word));
  const double number = text.ends_with('%') ? parse_number(text.substr(0, text.size() - 1)).value_or(-1) / 100
                                            : parse_number(text).value_or(-1);
  if (!(number >= 0 && number < 1))
    throw InputError(0, formatted("{} takes a share below 1, such as 0.05 or 5%", name));
  *share.field = number;
}

Backend backend_named(const std::string& name) {
  if (const auto backend = parse_enum<Backend>(name)) return *backend;
  throw InputError(0, unknown_name("back end", name, all_names<Backend>()));
}

RecordSource source_from(const Value& path_or_record, const std::string& name) {
  if (path_or_record.is_object()) return {name, path_or_record};
  return {path_or_record.text(), std::nullopt};
}

void set_from_json(const Option& option, const Value& value) {
  const std::string key(option.key);
  const auto set_seconds = [&](Seconds seconds) {
    *seconds.field = value.is_text() ? parse_duration(value.text()) : value.number();
    if (!(*seconds.field > 0.0)) throw InputError(0, "expected a number of seconds above zero");
  };
  const auto set_records = [&](RecordSources* records) {
    for (const Value& item : as_list(value))
      records->push_back(source_from(item, formatted("record {}", records->size() + 1)));
  };
  std::visit(Overloaded{[&](Negated flag) { *flag.field = value.flag(); }, set_seconds, set_records,
                        [&](Count count) { set_count(count, value.integer(), "it", json_line(value)); },
                        [&](Share share) { set_share(share, value.is_text() ? value.text() : json_line(value), "it"); },
                        [&](Strings* texts) { decode(as_list(value), *texts); },
                        [&](std::optional<Backend>* backend) { *backend = backend_named(value.text()); },
                        [&](KeyValues* pairs) { pairs->typed = value.members(); },
                        [&](std::optional<RecordSource>* record) { *record = source_from(value, key); },
                        [&](auto* plain) { decode(value, *plain); }},
             option.target);
}

bool is_empty(const Option& option) {
  return std::visit(
      Overloaded{[](std::string* text) { return text->empty(); }, [](Strings* texts) { return texts->empty(); },
                 [](RecordSources* records) { return records->empty(); }, [](auto) { return false; }},
      option.target);
}

}  // namespace

Strings KeyValues::as_words() const {
  Strings all = words;
  for (const auto& [key, value] : typed) all.push_back(key + "=" + (value.is_text() ? value.text() : json_line(value)));
  return all;
}

Option::Takes Option::takes() const {
  return std::visit(Overloaded{[](bool*) { return Takes::nothing; }, [](Negated) { return Takes::nothing; },
                               [](Strings*) { return Takes::many; }, [](KeyValues*) { return Takes::many; },
                               [](RecordSources*) { return Takes::many; }, [](auto) { return Takes::one; }},
                    target);
}

void Option::set_from_word(const std::string& word) const {
  const auto set_seconds = [&](Seconds seconds) {
    *seconds.field = in_file(std::string(flag), [&] { return parse_duration(word); });
  };
  std::visit(
      Overloaded{[](bool* is_on) { *is_on = true; }, [](Negated is_on) { *is_on.field = false; }, set_seconds,
                 [&](Count count) { set_count(count, parse_integer(word), flag, word); },
                 [&](Share share) { set_share(share, word, flag); }, [&](Strings* texts) { texts->push_back(word); },
                 [&](std::optional<Backend>* backend) { *backend = backend_named(word); },
                 [&](KeyValues* pairs) { pairs->words.push_back(word); },
                 [&](std::optional<RecordSource>* record) { *record = RecordSource{word}; },
                 [&](RecordSources* records) { records->push_back({word}); }, [&](auto* text) { *text = word; }},
      target);
}

Options joined(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void read_options(const Options& options, const Value& object) {
  Strings known;
  for (const Option& option : options) {
    if (!option.key.empty()) known.emplace_back(option.key);
  }
  in_file("options", [&] { refuse_unknown_keys(object, known); });
  for (const Option& option : options) {
    try {
      if (const Value* value = object.find(option.key)) set_from_json(option, *value);
    } catch (const InputError& error) {
      throw InputError(0, formatted("'{}': {}", option.key, error.cause()), "options");
    }
    if (option.is_required() && is_empty(option))
      throw InputError(0, formatted("'{}' is missing", option.key), "options");
  }
}

}  // namespace rigfit::operations
