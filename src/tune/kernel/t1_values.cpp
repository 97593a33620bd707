#include <algorithm>

#include "base/format.hpp"
#include "expr/expression.hpp"
#include "tune/kernel/t1.hpp"

namespace rigfit::tune {
namespace {

constexpr int64_t max_values = 100'000;
constexpr int max_depth = 8;

// Only outside brackets and quotes.
Strings split_outside(std::string_view text, std::string_view separator) {
  Strings parts(1);
  int depth = 0;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && depth == 0 && text.substr(at).starts_with(separator)) {
      parts.emplace_back();
      at += separator.size() - 1;
      continue;
    }
    if (quote == 0) depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) quote = quote == 0 ? c : '\0';
    parts.back() += c;
  }
  return parts;
}

std::optional<std::string> inside(std::string_view text, std::string_view open, char close) {
  if (!text.starts_with(open) || !text.ends_with(close)) return std::nullopt;
  return std::string(text.substr(open.size(), text.size() - open.size() - 1));
}

class ListReader final : public expr::Scope {
 public:
  explicit ListReader(int line) : line_(line) {}

  const Value& at(expr::Slot /*slot*/) override { return variable_; }

  Value::Array read(std::string_view text, int depth) {
    if (depth > max_depth) throw InputError(line_, "the values are nested too deep");
    Value::Array all;
    for (const std::string& term : split_outside(text, "+")) {
      const Value::Array more = read_term(trim(term), depth);
      all.insert(all.end(), more.begin(), more.end());
      if (std::ssize(all) > max_values)
        throw InputError(line_, formatted("a parameter may list {} values", max_values));
    }
    return all;
  }

 private:
  [[nodiscard]] Expression parsed(std::string_view text, const std::string& variable = {}) const {
    const auto find = [&](std::string_view name) {
      return name == variable ? std::optional(expr::Names::Binding{0}) : std::nullopt;
    };
    return {
        std::string(trim(text)), {find, [&] { return variable.empty() ? Strings{} : Strings{variable}; }}, {"", line_}};
  }

  Value::Array read_range(const std::string& arguments) {
    std::vector<int64_t> numbers;
    for (const std::string& argument : split_outside(arguments, ","))
      numbers.push_back(parsed(argument).value(*this).integer());
    if (numbers.size() == 1) numbers.insert(numbers.begin(), 0);
    numbers.push_back(1);
    const auto is_huge = [](int64_t number) {
      return number > 1'000'000'000'000'000 || number < -1'000'000'000'000'000;
    };
    if (numbers.size() > 4 || numbers[2] == 0 || std::any_of(numbers.begin(), numbers.end(), is_huge))
      throw InputError(line_, "range() takes up to three numbers within 1e15, and no step of 0");
    Value::Array values;
    for (int64_t value = numbers[0];
         (numbers[2] > 0 ? value < numbers[1] : value > numbers[1]) && std::ssize(values) <= max_values;
         value += numbers[2])
      values.emplace_back(value);
    return values;
  }

  Value::Array read_term(std::string_view term, int depth) {
    if (const auto wrapped = inside(term, "list(", ')')) return read(*wrapped, depth + 1);
    if (const auto arguments = inside(term, "range(", ')')) return read_range(*arguments);
    const Strings halves = split_outside(inside(term, "[", ']').value_or(""), " for ");
    if (halves.size() != 2 || !contains(halves[1], " in ")) {
      const Value list = parsed(term).value(*this);
      return list.is_array() ? list.items() : Value::Array{list};
    }
    const size_t in = halves[1].find(" in ");
    const std::string variable(trim(halves[1].substr(0, in)));
    const Strings source = split_outside(halves[1].substr(in + 4), " if ");
    const Expression element = parsed(halves[0], variable);
    const Expression filter = parsed(source.size() > 1 ? source[1] : "True", variable);
    Value::Array values;
    for (const Value& item : read(source[0], depth + 1)) {
      variable_ = item;
      if (filter.holds(*this) == true) values.push_back(element.value(*this));
    }
    return values;
  }

  int line_;
  Value variable_;
};

}  // namespace

Value::Array t1_values(const Value& source) {
  if (source.is_array()) return source.items();
  Value::Array values = ListReader(source.line()).read(source.text(), 0);
  for (Value& value : values) value.set_line(source.line());
  return values;
}

}  // namespace rigfit::tune
