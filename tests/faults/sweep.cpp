#include "faults/sweep.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/format.hpp"
#include "base/units.hpp"
#include "faults/gates.hpp"

namespace rigfit::test {
namespace {

constexpr double patient_seconds = 120;
constexpr double hang_seconds = 1;  // if sound work takes longer, that is one more loss, and as well named

bool is_release(const std::string& function) {
  const Strings verbs = {"destroy", "release", "free", "unload", "unmap", "devicewaitidle"};
  return std::any_of(verbs.begin(), verbs.end(), [&](const auto& verb) { return contains(lowercase(function), verb); });
}

Strings processes_with(const std::string& variable) {
  Strings found;
  for (const std::string& id : list_folder("/proc")) {
    if (is_digit(id[0]) && contains(try_read_file("/proc/" + id + "/environ").value_or(""), variable))
      found.push_back(id);
  }
  return found;
}

}  // namespace

void Told::add(const std::string& name, const Value& value) {
  if (value.is_object()) {
    for (const auto& [key, member] : value.members()) add(name + "." + key, member);
  } else if (value.is_array()) {
    for (size_t i = 0; i < value.items().size(); ++i) {
      const Value& item = value.items()[i];
      const Value* label = item.is_text() ? &item : item.is_object() ? item.find("name") : nullptr;
      add(formatted("{}[{}]", name, label != nullptr ? label->text() : std::to_string(i)), item);
    }
  } else {
    EXPECT_TRUE(facts.emplace(name, json_line(value)).second) << name << " is told twice";
  }
}

void FaultSweep::SetUp() {
  Rig::SetUp();
  for (const char* name : {"faults", "temporary", "working"}) std::filesystem::create_directory(folder.path(name));
  variables["FAULT_FOLDER"] = folder.path("faults");
  variables["TMPDIR"] = folder.path("temporary");
  working_folder = folder.path("working");
}

std::string FaultSweep::worker_path() { return std::string(standin_folder) + "/gated_worker"; }

Told FaultSweep::run(const Work& work, const std::string& fault, double timeout_seconds) {
  for (const char* file : {"faults/trace", "faults/fired"}) std::filesystem::remove(folder.path(file));
  variables["FAULT"] = fault;
  Told told = work.run(timeout_seconds);
  expect_nothing_left();
  return told;
}

void FaultSweep::expect_nothing_left() const {
  // A process that was killed may take a moment to go.
  const std::string mark = "FAULT_FOLDER=" + folder.path("faults");
  for (const double give_up = now_seconds() + 10; !processes_with(mark).empty(); ::usleep(5000))
    ASSERT_LT(now_seconds(), give_up) << "still running: " << join(processes_with(mark), " ");
  EXPECT_THAT(list_folder(folder.path("temporary")), IsEmpty());
  EXPECT_THAT(list_folder(working_folder), IsEmpty());
}

std::vector<FaultSweep::Traced> FaultSweep::read_trace() {
  std::vector<Traced> all;
  for (const std::string& line : split(trim(read_file(folder.path("faults/trace"))), '\n')) {
    const Strings fields = words(line);
    const auto number = static_cast<int>(parse_integer(fields.at(1)).value());
    if (fields.at(2) != "true") continue;
    looked_up_.insert(fields[0]);
    if (number == 0) continue;
    auto known = std::find_if(all.begin(), all.end(), [&](const Traced& one) { return one.function == fields[0]; });
    if (known == all.end()) known = all.insert(known, {fields[0]});
    known->calls = std::max(known->calls, number);
  }
  return all;
}

void FaultSweep::strike(const Work& work, const Told& sound, const std::string& function, int number,
                        const std::string& action) {
  const std::string fault = formatted("{} {} {}", function, number, action);
  SCOPED_TRACE(fault);
  const Told told = run(work, fault, action == "hang" ? hang_seconds : patient_seconds);
  if (action == "error" && path_exists(folder.path("faults/fired"))) failed_.insert(function);
  for (const auto& [name, value] : told.facts)
    EXPECT_EQ(value, sound.facts.contains(name) ? sound.facts.at(name) : "nothing") << name << "; " << told.losses;
  const auto lost = std::find_if(sound.facts.begin(), sound.facts.end(),
                                 [&](const auto& fact) { return !told.facts.contains(fact.first); });
  if (lost == sound.facts.end()) return;
  const std::string cause = action == "hang"    ? "timed out"
                            : action == "crash" ? crash_words
                                                : formatted("(error|status) {}($|[^0-9])", error_code_of(function));
  EXPECT_THAT(told.losses, ::testing::ContainsRegex(cause)) << lost->first << " is lost";
}

void FaultSweep::sweep(const Work& work, bool again) {
  const Told sound = run(work, "", patient_seconds);
  ASSERT_FALSE(sound.facts.empty()) << sound.losses;
  std::vector<Traced> calls = read_trace();
  std::erase_if(calls, [&](const Traced& one) { return !again && failed_.contains(one.function); });
  for (const auto& [function, count] : calls) {
    const int turns = std::min(count, work.calls_each);
    for (int turn = 0; turn < turns; ++turn)
      strike(work, sound, function, turns == 1 ? 1 : 1 + turn * (count - 1) / (turns - 1), "error");
  }
  std::erase_if(calls, [](const Traced& one) { return is_release(one.function); });
  ASSERT_FALSE(calls.empty());
  for (const size_t stage : std::set<size_t>{0, calls.size() / 2, calls.size() - 1}) {
    strike(work, sound, calls[stage].function, 1, "crash");
    if (work.hangs) strike(work, sound, calls[stage].function, 1, "hang");
  }
}

Strings FaultSweep::never_failed(std::string_view glob) const {
  Strings spared;
  for (const std::string& function : looked_up_) {
    if (glob_match(glob, function) && !failed_.contains(function) && !is_release(function)) spared.push_back(function);
  }
  return spared;
}

}  // namespace rigfit::test
