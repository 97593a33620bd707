// No field is lost or changed between a record and its file: for the released files, and for random records.

#include <cmath>
#include <limits>

#include "base/format.hpp"
#include "base/random.hpp"
#include "model/profile.hpp"
#include "model/tuning.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

// Draws documents from a record's JSON Schema, so that a new field is covered once the schema has it.
class Documents {
 public:
  Value draw(const Value& schema, const std::string& key = "") {
    if (const Value* fixed = schema.find("const")) return *fixed;
    if (const Value* choices = schema.find("anyOf")) return draw(one_of(choices->items()));
    if (const Value* names = schema.find("enum")) {
      const Value name = one_of(names->items());
      return name == Value("rocm") ? "hip" : name;  // only an alias
    }
    const std::string type = schema.find("type") != nullptr
                                 ? schema.at("type").text()
                                 : one_of<std::string>({"string", "number", "integer", "boolean", "array", "object"});
    if (type == "string") return text();
    if (type == "integer") return integer();
    if (type == "number") return number();
    if (type == "boolean") return random_.below(2) == 0;
    if (type == "null") return {};
    if (type == "object") return schema.find("properties") != nullptr ? record(schema) : table(schema, key);
    Value::Array items(random_.below(3));
    for (Value& item : items) item = draw(schema.find("items") != nullptr ? schema.at("items") : Value());
    return items;
  }

 private:
  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[random_.below(choices.size())];
  }

  std::string text() {
    static const Strings pieces = {"a",
                                   " ",
                                   "\"",
                                   "\\",
                                   "\r\n",
                                   "\t",
                                   std::string(1, '\0'),
                                   "\x1b[31m",
                                   "\x7f",
                                   "//",
                                   "/*",
                                   "\u00e9",
                                   "e\u0301",
                                   "\u2028",
                                   "\u202e",
                                   "\ufeff",
                                   "\ufffd",
                                   "\u201c",
                                   "\u00a0",
                                   "\U0001F680",
                                   "\U0010FFFF",
                                   "null",
                                   "1e999",
                                   std::string(300, 'x')};
    std::string text;
    for (uint64_t count = random_.below(5); count > 0; --count) text += one_of(pieces);
    return text;
  }

  int64_t integer() {
    using Limits = std::numeric_limits<int64_t>;
    return one_of<int64_t>(
        {0, -1, 24, 65536, (int64_t{1} << 53) + 1, Limits::min(), Limits::max(), static_cast<int64_t>(random_.next())});
  }

  double number() {
    using Limits = std::numeric_limits<double>;
    return one_of<double>({0.0, -0.0, 0.1, 1e15, 0x1p63, -0x1p63, 0x1p64, std::numeric_limits<float>::max(),
                           Limits::max(), Limits::lowest(), Limits::denorm_min(),
                           std::ldexp(random_.between(-1, 1), static_cast<int>(random_.below(2000)) - 1000)});
  }

  Value record(const Value& schema) {
    const Strings required = schema.find("required") != nullptr ? decoded<Strings>(schema.at("required")) : Strings{};
    Value result = Value::Object{};
    for (const auto& [key, field] : schema.at("properties").members()) {
      // `probe --raw` adds the architecture from its table, as a view.
      if (has(required, key) || (key != "architecture" && random_.below(3) > 0)) result.set(key, draw(field, key));
    }
    return result;
  }

  Value table(const Value& schema, const std::string& key) {
    static const std::map<std::string, Strings> known_keys = {
        {"backends", all_names<Backend>()}, {"apis", all_names<Backend>()}, {"readings", all_names<Sensed>()}};
    const Value* entry = schema.find("additionalProperties");
    Value result = Value::Object{};
    for (uint64_t count = random_.below(3); count > 0; --count) {
      const std::string name = known_keys.contains(key) ? one_of(known_keys.at(key)) : text();
      result.set(name, draw(entry != nullptr ? *entry : Value(), key));
    }
    return result;
  }

  Random random_{1};
};

// An unknown fact may be left out, and a default filled in.
void add_losses(const Value& given, const Value& kept, const std::string& place, Strings& losses) {
  if (given.is_object() && (kept.is_object() || kept.is_null())) {
    for (const auto& [key, value] : given.members())
      add_losses(value, kept.find(key) != nullptr ? kept.at(key) : Value(), place + "/" + key, losses);
  } else if (given.is_array() && kept.is_array() && given.items().size() == kept.items().size()) {
    for (size_t i = 0; i < given.items().size(); ++i)
      add_losses(given.items()[i], kept.items()[i], formatted("{}/{}", place, i), losses);
  } else if (given != kept && !(kept.is_null() && (given == Value("") || given == Value(Value::Array{})))) {
    losses.push_back(formatted("{}: {} became {}", place, json_line(given), json_line(kept)));
  }
}

template <class Record>
void expect_round_trip(const Value& document) {
  const Value record = encode(decoded<Record>(document));
  Strings losses;
  add_losses(document, record, "", losses);
  EXPECT_THAT(losses, IsEmpty());
  const Folder folder;
  for (const std::string& bytes : {json_document(record), cbor_document(record)}) {
    const Value again = encode(decoded<Record>(read_json_file(folder.write("record", bytes))));
    EXPECT_EQ(again, record);
    EXPECT_EQ(json_line(again), json_line(record));  // which tells 1 from 1.0, and 0 from -0
  }
}

template <class Record>
void expect_random_round_trips(const std::string& name) {
  const Value schema = read_json_file(formatted("{}/schemas/{}.schema.json", source_folder, name));
  Documents documents;
  for (int i = 0; i < 150 && !::testing::Test::HasFailure(); ++i) expect_round_trip<Record>(documents.draw(schema));
}

TEST(RoundTrip, OfRandomHosts) { expect_random_round_trips<Host>("host"); }
TEST(RoundTrip, OfRandomProfiles) { expect_random_round_trips<Profile>("profile"); }
TEST(RoundTrip, OfRandomTuningRecords) { expect_random_round_trips<Tuning>("tuning"); }
TEST(RoundTrip, OfRandomTuningTables) { expect_random_round_trips<TuningTable>("tuning-table"); }
TEST(RoundTrip, OfRandomTunedResults) { expect_random_round_trips<TunedResult>("tuned"); }

TEST(RoundTrip, OfTheReleasedFiles) {
  const std::string folder = std::string(source_folder) + "/tests/released/0.1/";
  expect_round_trip<Host>(read_json_file(folder + "host.json"));
  expect_round_trip<Profile>(read_json_file(folder + "profile.json"));
  expect_round_trip<Profile>(read_json_file(folder + "profile.cbor"));
  expect_round_trip<Tuning>(read_json_file(folder + "tuning.json"));
  expect_round_trip<TuningTable>(read_json_file(folder + "tuning-table.json"));
  const std::string app = folder + "tuned/" + list_folder(folder + "tuned").at(0);
  expect_round_trip<TunedResult>(read_json_file(app + "/" + list_folder(app).at(0)));
}

}  // namespace
}  // namespace rigfit::test
