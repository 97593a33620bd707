#include "operations/core/record_source.hpp"

#include "base/fields.hpp"
#include "select/machine_file.hpp"

namespace rigfit::operations {
namespace {

bool has_format(const Value& record, const char* format) {
  return record.find("format") != nullptr && record.at("format") == Value(format);
}

}  // namespace

Value RecordSource::document() const { return fields ? *fields : read_json_file(name); }

Profile RecordSource::machine() const {
  if (!fields) return load_machine(name);
  if (has_format(*fields, "rigfit.profile")) return profile();
  Profile bare;
  bare.host = in_file(name, [&] { return host_from(*fields); });
  return bare;
}

Profile RecordSource::profile() const {
  if (!fields) return load_profile(name);
  return in_file(name, [&] {
    auto profile = decoded<Profile>(*fields);
    profile.host = host_from(*fields);
    return profile;
  });
}

bool RecordSource::holds_tunings() const {
  if (!fields) return is_tuning_record(name);
  return has_format(*fields, "rigfit.tuning") || has_format(*fields, "rigfit.tuning_table");
}

std::vector<Tuning> RecordSource::tunings() const {
  if (!fields) return load_tunings(name);
  return in_file(name, [&] {
    if (has_format(*fields, "rigfit.tuning_table")) return decoded<TuningTable>(*fields).contexts;
    return std::vector<Tuning>(1, decoded<Tuning>(*fields));
  });
}

Strings names_of(const RecordSources& records) {
  Strings names;
  for (const RecordSource& record : records) names.push_back(record.name);
  return names;
}

}  // namespace rigfit::operations
