#include "resolve/value_files.hpp"

#include <cmath>

#include "base/cleanup.hpp"
#include "base/encoding.hpp"
#include "base/format.hpp"
#include "base/toml.hpp"
#include "platform/files.hpp"

namespace rigfit {
namespace {

constexpr size_t max_include_depth = 16;  // ends a cycle through links or "..", whose paths never repeat

void require_finite(const Value& value, const std::string& file) {
  if (value.is_number() && !std::isfinite(value.number()))
    throw InputError(value.line(), "a setting may not be inf or nan", file);
  if (value.is_array()) {
    for (const Value& item : value.items()) require_finite(item, file);
  } else if (value.is_object()) {
    for (const Value::Member& member : value.members()) require_finite(member.value, file);
  }
}

void flatten_into(PlainValues& flat, const Value& table, const std::string& prefix, const std::string& file) {
  for (const auto& [key, value] : table.members()) {
    if (value.is_object()) {
      flatten_into(flat, value, prefix + key + ".", file);
      continue;
    }
    require_finite(value, file);
    if (!flat.emplace(prefix + key, PlainValue{value, Place{file, value.line()}}).second) {
      throw InputError(value.line(), formatted("'{}{}' is given twice", prefix, key), file);
    }
  }
}

}  // namespace

PlainValues flatten(const Value& table, const std::string& file) {
  PlainValues flat;
  flatten_into(flat, table, "", file);
  return flat;
}

Value ValueFiles::parse(const std::string& path) const {
  return in_file(path, [&] { return parse_toml(normalise_text(read_(path))); });
}

const PlainValues& ValueFiles::load(const std::string& path) {
  if (const auto known = loaded_.find(path); known != loaded_.end()) return known->second;
  open_.push_back(path);
  const Cleanup close([this] { open_.pop_back(); });
  return loaded_[path] = in_file(path, [&] { return with_includes(parse(path), path); });
}

PlainValues ValueFiles::include(const Value& names, const std::string& from) {
  PlainValues merged;
  for (const Value& name : as_list(names)) {
    const Place place{from, name.line()};
    const std::string path = path_beside(from, name.text());
    if (has(open_, path) || path == path_beside(from, file_name_of(from))) {
      throw place.error(formatted("an include cycle: {} -> {}", open_.empty() ? from : join(open_, " -> "), path));
    }
    if (open_.size() >= max_include_depth)
      throw place.error(formatted("includes are nested more than {} deep, or form a cycle", max_include_depth));
    try {
      for (const auto& [key, value] : load(path)) merged.insert_or_assign(key, value);
    } catch (const InputError& error) {
      if (error.line() > 0) throw;
      throw place.error(formatted("cannot include {}", error.what()));
    }
  }
  return merged;
}

PlainValues ValueFiles::with_includes(Value table, const std::string& file) {
  PlainValues included = table.find("include") != nullptr ? include(table.at("include"), file) : PlainValues{};
  std::erase_if(table.members(), [](const Value::Member& member) { return member.key == "include"; });
  PlainValues own = flatten(table, file);
  own.merge(included);
  return own;
}

}  // namespace rigfit
