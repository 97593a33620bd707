#include "tune/kernel/t1.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/json_outline.hpp"
#include "expr/text_template.hpp"
#include "tune/kernel/array_file.hpp"
#include "tune/kernel/contents.hpp"

namespace rigfit::tune {
namespace {

Value at_line_of(const Value& origin, Value value) {
  value.set_line(origin.line());
  return value;
}

const Value::Array& items_in(const Value& table, const char* key) {
  static const Value::Array none;
  return table.find(key) != nullptr ? table.at(key).items() : none;
}

std::string text_in(const Value& table, const char* key) {
  return table.find(key) != nullptr ? plain_text(table.at(key)) : "";
}

// KTT lets floats differ by 1e-4 where no threshold is given, and also below a relative one. Without that floor, a
// value near zero would fail for a rounding.
void add_default_tolerance(Value& argument) {
  constexpr double ktt_tolerance = 1e-4;
  const Number type = type_named(argument.at("type").text(), argument.line());
  if (argument.find("output") == nullptr || argument.find("atol") != nullptr || is_integer(type)) return;
  argument.set("atol", ktt_tolerance);
  if (argument.find("rtol") == nullptr) argument.set("rtol", usual_rtol(type));
}

// Empty unless a generator makes those contents, and in so little of Python that an expression can say it.
Value generator_of(const Value& table) {
  if (text_in(table, "FillType") != "Generator" || table.find("DataSource") == nullptr) return {};
  try {
    require_element_formula(text_in(table, "DataSource"), {});
    return at_line_of(table, text_in(table, "DataSource"));
  } catch (const InputError&) {
    return {};
  }
}

bool is_marked_as_output(const Value& argument) {
  return text_in(argument, "Output") == "1" || contains(text_in(argument, "AccessType"), "Write");
}

// To KTT, a buffer without an AccessType is ReadWrite. Where the file tells its outputs, the rest are taken for inputs.
bool is_output(const Value& argument, const Value& specification) {
  if (is_marked_as_output(argument)) return true;
  const Value::Array& all = specification.at("Arguments").items();
  return argument.find("AccessType") == nullptr && items_in(specification, "ReferenceArguments").empty() &&
         std::none_of(all.begin(), all.end(), is_marked_as_output);
}

bool is_replaced_by_random(const Value& argument) {
  return !has({"", "Constant", "Random", "BinaryRaw"}, text_in(argument, "FillType")) &&
         generator_of(argument).is_null();
}

class Translation {
 public:
  Translation(const Value& t1, Strings& unmapped)
      : t1_(t1), specification_(t1.at("KernelSpecification")), unmapped_(unmapped) {}

  Value job() {
    note_others(t1_, {"ConfigurationSpace", "KernelSpecification", "Budget", "General", "$schema"});
    if (const Value* general = t1_.find("General")) {
      // The last three only say how the other tuner prints.
      note_others(*general, {"BenchmarkName", "FormatVersion", "LoggingLevel", "TimeUnit", "OutputFormat"});
      if (const Value* name = general->find("BenchmarkName")) job_.set("app", *name);
    }
    read_space(t1_.at("ConfigurationSpace"));
    read_kernel();
    return job_;
  }

 private:
  void note(const Value& where, const std::string& what) {
    unmapped_.push_back(formatted("line {}: {}", where.line(), what));
  }

  void note_others(const Value& table, const Strings& known) {
    static const std::map<std::string, std::string> hints = {
        {"OutputFile", "; --out writes the record, and `rigfit export --to t4` converts it"},
        {"SimulationInput", ", so the kernel runs on this machine; --replay searches recorded T4 results"}};
    for (const auto& [key, value] : table.members()) {
      if (has(known, key) || value.is_null() || value == Value(false)) continue;
      note(value, formatted("'{}' is not used{}", key, hints.contains(key) ? hints.at(key) : ""));
    }
  }

  void read_space(const Value& table) {
    note_others(table, {"TuningParameters", "Conditions"});
    Value defaults = Value::Object{};
    for (const Value& parameter : table.at("TuningParameters").items()) {
      const std::string& name = parameter.at("Name").text();
      if (space_.find(name) != nullptr) throw InputError(parameter.line(), formatted("'{}' is given twice", name));
      space_.set(name, at_line_of(parameter, t1_values(parameter.at("Values"))));
      if (const Value* usual = parameter.find("Default"))
        defaults.set(name, usual->is_array() && !usual->items().empty() ? usual->items().front() : *usual);
    }
    job_.set("space", at_line_of(table, space_));
    if (defaults.members().size() == space_.members().size()) job_.set("baseline", at_line_of(table, defaults));

    Value::Array constraints;
    for (const Value& condition : items_in(table, "Conditions")) constraints.push_back(condition.at("Expression"));
    Value search = Value::Object{{"constraints", constraints}};
    for (const Value& budget : items_in(t1_, "Budget")) {
      if (text_in(budget, "Type") == "ConfigurationCount") {
        search.set("budget", budget.at("BudgetValue"));
      } else if (text_in(budget, "Type") == "TuningDuration") {
        search.set("duration", budget.at("BudgetValue"));
      } else {
        note(budget, formatted("a budget of type {} is not used; give a count or a duration", text_in(budget, "Type")));
      }
    }
    job_.set("search", search);
  }

  // Kernel Tuner's sizes may name the problem's size, and a parameter's largest or smallest value.
  [[nodiscard]] std::string formula(const Value& source) const {
    std::string text = plain_text(source);
    const auto replace = [&](const std::string& from, const std::string& to) {
      for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
        text.replace(at, from.size(), to);
    };
    for (size_t axis = 0; axis < problem_.size(); ++axis)
      replace(formatted("ProblemSize[{}]", axis), "(" + plain_text(problem_[axis]) + ")");
    for (const auto& [name, values] : space_.members()) {
      for (const char* function : {"max", "min"})
        replace(formatted("{}({})", function, name), formatted("{}([{}])", function, plain_text(values)));
    }
    return text;
  }

  void read_sizes(Value& kernel) {
    const Value& local = specification_.at("LocalSize");
    const std::string counting = specification_.find("GlobalSizeType") != nullptr
                                     ? text_in(specification_, "GlobalSizeType")
                                     : text_in(specification_, "Language");
    Value::Array grid;
    Value::Array block;
    for (const char* axis : {"X", "Y", "Z"}) {
      const std::string side = local.find(axis) != nullptr ? formatted("floor({})", formula(local.at(axis))) : "1";
      block.push_back(at_line_of(local, side));
      if (const Value* divisors = specification_.find(std::string("GridDiv") + axis);
          divisors != nullptr && grid.size() < problem_.size()) {
        std::string product = "1";
        for (const Value& divisor : divisors->items()) product += " * (" + formula(divisor) + ")";
        grid.push_back(
            at_line_of(*divisors, formatted("ceil_div({}, {})", plain_text(problem_[grid.size()]), product)));
        continue;
      }
      const Value& global = specification_.at("GlobalSize");
      const std::string size = global.find(axis) != nullptr ? formatted("floor({})", formula(global.at(axis))) : "1";
      grid.push_back(at_line_of(global, counting == "OpenCL" ? formatted("ceil_div({}, {})", size, side) : size));
    }
    kernel.set("grid", grid);
    kernel.set("block", block);
  }

  // Empty where rigfit cannot make those contents.
  static Value contents_of(const Value& table) {
    const std::string kind = text_in(table, "FillType");
    if (kind == "Constant") return table.find("FillValue") != nullptr ? table.at("FillValue") : Value(0);
    return kind == "BinaryRaw" ? table.at("DataSource") : Value();
  }

  void read_reference(const Value& source, Value& argument) {
    for (const Value& reference : items_in(specification_, "ReferenceArguments")) {
      if (text_in(reference, "TargetName") != text_in(source, "Name")) continue;
      argument.set("output", true);
      const Value::Array& arguments = items_in(specification_, "Arguments");
      if (std::any_of(arguments.begin(), arguments.end(), is_replaced_by_random)) {
        note(reference, "this reference is not used, as it was made from inputs that are replaced");
      } else if (const Value expected = contents_of(reference); !expected.is_null()) {
        argument.set("expect", expected);
      } else if (const Value generator = generator_of(reference); !generator.is_null()) {
        argument.set("expect_formula", generator);
      } else {
        note(reference, formatted("a reference of FillType {} is not used", text_in(reference, "FillType")));
      }
      const std::string method = text_in(reference, "ValidationMethod");
      if (const Value* threshold = reference.find("ValidationThreshold"))
        argument.set(method == "SideBySideRelativeComparison" ? "rtol" : "atol", *threshold);
      if (method == "AbsoluteDifference")
        note(reference, "the threshold is applied to each element, not to the sum of the differences");
    }
  }

  Value argument_from(const Value& source) {
    static const std::map<std::string, std::string> floats = {
        {"half", "f16"}, {"float", "f32"}, {"double", "f64"}, {"bool", "u8"}};
    note_others(source, {"Name", "Type", "MemoryType", "Size", "FillType", "FillValue", "DataSource", "RandomSeed",
                         "AccessType", "Output", "TypeSize"});
    const std::string& type = source.at("Type").text();
    const std::string stem = type.substr(0, type.find_first_of("123456789"));
    const int64_t lanes = floats.contains(stem) ? parse_integer(type.substr(stem.size())).value_or(1) : 1;
    const std::string place = text_in(source, "MemoryType");
    if (place == "Symbol" || type == "custom" || (place == "Scalar" && lanes > 1))
      throw InputError(source.line(), formatted("rigfit cannot pass a {} argument of type {}", place, type));
    Value argument =
        at_line_of(source, Value::Object{{"type", at_line_of(source, floats.contains(stem) ? floats.at(stem) : type)}});
    if (const Value* name = source.find("Name")) argument.set("name", *name);
    if (place == "Scalar") {
      argument.set("value", at_line_of(source, formula(source.at("FillValue"))));
      return argument;
    }
    if (source.find("Size") != nullptr || text_in(source, "FillType") != "BinaryRaw")
      argument.set("count", at_line_of(source, formatted("({}) * {}", formula(source.at("Size")), lanes)));
    if (place == "Local") {
      argument.set("shared", true);
      return argument;
    }
    if (const Value contents = contents_of(source); !contents.is_null()) {
      argument.set(contents.is_text() ? "file" : "fill", contents);
    } else if (const Value generator = generator_of(source); !generator.is_null()) {
      argument.set("formula", generator);
    } else if (const std::string kind = text_in(source, "FillType"); !kind.empty()) {
      if (kind != "Random") note(source, formatted("FillType {} is replaced by random numbers", kind));
      argument.set("fill", "random");
      if (const Value* top = source.find("FillValue"); top != nullptr && top->number() > 0)
        argument.set("range", Value::Array{0, *top});
      if (const Value* seed = source.find("RandomSeed")) argument.set("seed", *seed);
    }
    if (is_output(source, specification_)) argument.set("output", true);
    read_reference(source, argument);
    add_default_tolerance(argument);
    return argument;
  }

  [[nodiscard]] Value entry() const {
    const Value& name = specification_.at("KernelName");
    Strings types;
    for (const Value& type : items_in(specification_, "KernelTypeNames")) types.push_back(type.text());
    return types.empty() ? name : at_line_of(name, formatted("{}<{}>", name.text(), join(types, ", ")));
  }

  void read_kernel() {
    if (const Value* modifiers = specification_.find("Modifiers"))
      throw InputError(modifiers->line(),
                       "'Modifiers' is from a draft of T1; write GlobalSize and LocalSize as expressions instead");
    note_others(specification_,
                {"Language", "KernelName", "KernelTypeNames", "KernelFile", "CompilerOptions", "GlobalSizeType",
                 "GlobalSize", "LocalSize", "SharedMemory", "Arguments", "ReferenceArguments", "ProblemSize",
                 "GridDivX", "GridDivY", "GridDivZ", "BenchmarkName"});
    if (const Value* sizes = specification_.find("ProblemSize"))
      problem_ = sizes->is_array() ? sizes->items() : Value::Array{*sizes};
    Value kernel = Value::Object{
        {"language", specification_.at("Language")}, {"source", specification_.at("KernelFile")}, {"entry", entry()}};
    if (const Value* options = specification_.find("CompilerOptions")) kernel.set("options", *options);
    if (const Value* shared = specification_.find("SharedMemory")) kernel.set("shared", *shared);
    read_sizes(kernel);
    Value::Array arguments;
    for (const Value& argument : items_in(specification_, "Arguments")) arguments.push_back(argument_from(argument));
    kernel.set("arguments", at_line_of(specification_, arguments));
    job_.set("kernel", at_line_of(specification_, kernel));
  }

  const Value& t1_;
  const Value& specification_;
  Strings& unmapped_;
  Value job_ = Value::Object{};
  Value space_ = Value::Object{};
  Value::Array problem_;
};

}  // namespace

Value parse_t1(std::string_view text) {
  static_cast<void>(outline_of_json(text, {"KernelSpecification"}).at("KernelSpecification"));
  return parse_json(text);
}

Value job_from_t1(const Value& t1, Strings& unmapped) { return Translation(t1, unmapped).job(); }

}  // namespace rigfit::tune
