#include "resolve/resolver.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace rigfit {
size_t Resolver::position_of(const std::string& key) const {
  if (const auto position = policy().context_position(key)) return *position;
  Strings declared;
  for (const ContextKey& known : policy().context) declared.push_back(known.name);
  throw InputError(
      0, unknown_name("context key", key, declared) + (declared.empty() ? "; the settings declare no [context]" : ""));
}

std::unique_ptr<const Resolution> Resolver::resolve(const Context& context) const {
  std::vector<Value> complete;
  complete.reserve(policy().context.size());
  for (const ContextKey& key : policy().context) complete.push_back(key.fallback);
  for (const auto& [key, value] : context) {
    const size_t position = position_of(key);
    const Value& example = policy().context[position].example;
    if (!example.is_null() && !has_type_of(value, example))
      throw InputError(0, formatted("the context's {} is {}, not {}", key, example.type_name(), value.type_name()));
    complete[position] = value;
  }
  return std::make_unique<const Resolution>(binding_, std::move(complete));
}

Context Resolver::parse_context(const Strings& pairs) const {
  Context context;
  for (const std::string& pair : pairs) {
    const auto [key, text] = key_and_value(pair, "context");
    const Value& example = policy().context[position_of(key)].example;
    try {
      context.push_back({key, example.is_null() ? as_spelt(text) : typed_like(text, example)});
    } catch (const InputError& error) {
      throw InputError(0, formatted("context {}: {}", key, error.cause()));
    }
  }
  return context;
}

std::pair<std::string, std::string> key_and_value(const std::string& pair, const std::string& flag) {
  const size_t equals = pair.find('=');
  if (equals == std::string::npos) throw InputError(0, formatted("{} takes KEY=VALUE, not '{}'", flag, pair));
  return {std::string(trim(pair.substr(0, equals))), pair.substr(equals + 1)};
}

}  // namespace rigfit
