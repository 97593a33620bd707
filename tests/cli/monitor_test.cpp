#include <csignal>

#include "base/format.hpp"
#include "model/telemetry.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

using ::testing::AllOf;

class MonitorCommand : public ::testing::Test, public Session {
 protected:
  void SetUp() override {
    NEED_STANDINS();
    use_machine_text(R"({"driver_version": "580.1", "cuda_version": 13000, "nvidia": [
      {"name": "Hot", "sm": 90, "units": 4, "memory_bytes": 8000000000, "celsius": 84, "slowdown_celsius": 89,
       "shutdown_celsius": 95, "power_mw": 698000, "power_limit_mw": 700000, "max_power_limit_mw": 750000, "clock_mhz": 1410,
       "max_clock_mhz": 1980, "fan_percent": 50, "busy_percent": 100, "throttle_mask": 37, "pcie_generation": 3,
       "max_pcie_generation": 5, "pcie_lanes": 8, "max_pcie_lanes": 16},
      {"name": "Idle", "sm": 90, "units": 4, "memory_bytes": 8000000000, "celsius": 30, "throttle_mask": 1}]})");
  }

  static Value::Array lines_of(const Outcome& outcome) {
    Value::Array lines;
    for (const std::string& line : split(trim(outcome.out), '\n')) lines.push_back(parse_json(line));
    return lines;
  }
};

TEST_F(MonitorCommand, GivesEachCardsOwnReadingsAsJsonLines) {
  const auto lines =
      lines_of(rigfit({"monitor", "--json", "--device", "0", "--device", "1", "--count", "2", "--interval", "250ms"}));
  ASSERT_EQ(lines.size(), 4);
  const Value& hot = lines[2].at("values");
  for (const auto& [name, value] : std::map<std::string, double>{{"temperature_celsius", 84},
                                                                 {"slowdown_celsius", 89},
                                                                 {"shutdown_celsius", 95},
                                                                 {"power_watts", 698},
                                                                 {"max_power_limit_watts", 750},
                                                                 {"clock_hz", 1.41e9},
                                                                 {"fan_share", 0.5}}) {
    EXPECT_DOUBLE_EQ(hot.at(name).number(), value) << name;
  }
  EXPECT_GT(hot.at("energy_joules").number(), 0);
  EXPECT_EQ(lines[2].at("throttle_reasons"), parse_json(R"(["power_cap", "thermal"])"));
  EXPECT_EQ(lines[3].at("values"), parse_json(R"({"temperature_celsius": 30})"));
  EXPECT_EQ(lines[3].at("throttle_reasons"), parse_json("[]"));
}

TEST_F(MonitorCommand, PrintsPlainLinesIntoAPipe) {
  EXPECT_THAT(rigfit({"monitor", "--count", "2", "--interval", "10ms"}).out,
              AllOf(HasSubstr("temperature 84 C of 89 C, power 698 W of 700 W"),
                    HasSubstr("PCIe gen3 x8 of gen5 x16, throttled power_cap+thermal\n"), Not(HasSubstr("\x1b"))));
}

TEST_F(MonitorCommand, ListsSensorsWithTheirRefreshOrTheirReason) {
  const auto listed = [&](Sensed what) {
    const Value list = rigfit({"monitor", "--sensors", "--json", "--device", "0"}).json();
    return decoded<Sensor>(list.at("devices").items().at(0).at("sensors").items().at(static_cast<size_t>(what)));
  };
  EXPECT_GT(listed(Sensed::energy).refresh_seconds, 0);
  variables["STANDIN_FAULTS"] = "nvmlDeviceGetTotalEnergyConsumption=4";
  const Sensor refused = listed(Sensed::energy);
  EXPECT_EQ(refused.status, SensorStatus::not_permitted);
  EXPECT_THAT(refused.reason, HasSubstr("no permission"));
}

TEST_F(MonitorCommand, ADriverThatHangsOrCrashesCostsOnlyItsCard) {
  for (const auto& [fault, words] : {std::pair{"hang", "timed out"}, {"crash", "crashed"}}) {
    variables["STANDIN_FAULTS"] = formatted("nvmlDeviceGetTemperature:Hot={}", fault);
    const Outcome outcome = rigfit({"monitor", "--count", "1", "--timeout", "3s"});
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_THAT(outcome.out, HasSubstr("temperature 30 C"));
  }
}

TEST_F(MonitorCommand, CtrlCLeavesNoProcess) {
  const Outcome outcome = run({"sh", "-c", R"(exec "$0" monitor >&2)", program_path}, "throttled", SIGINT);
  EXPECT_EQ(outcome.status, 130);
  for (const std::string& id : list_folder("/proc")) {
    if (!parse_integer(id) || !contains(try_read_file("/proc/" + id + "/comm").value_or(""), "rigfit")) continue;
    EXPECT_NE(real_path("/proc/" + id + "/cwd"), real_path(working_folder)) << id;
  }
}

TEST_F(MonitorCommand, AMachineWithoutSensorsSaysWhy) {
  folder.write("root/sys/devices/system/cpu/online", "0\n");
  const Outcome outcome = rigfit({"monitor", "--sysroot", "root"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("no sensor can be read"), HasSubstr("no RAPL counter")));
  folder.write("root/sys/devices/system/cpu/cpu0/cpufreq/scaling_cur_freq", "2400000\n");
  EXPECT_THAT(rigfit({"monitor", "--sysroot", "root", "--count", "1"}).out, HasSubstr("cpu: clock 2400 MHz\n"));
}

TEST_F(MonitorCommand, RefusesBadUsage) {
  for (const char* flag : {"--count=0", "--count=x", "--interval=0", "--device=9", "--sysroot=nowhere"})
    EXPECT_EQ(rigfit({"monitor", flag}).status, 2) << flag;
}

TEST_F(MonitorCommand, PowerIsTheInstantOneAndTheDefaultClockIsOfTheGraphicsDomain) {
  use_machine_text(R"({"cuda_version": 13000, "nvidia": [
    {"name": "Card", "sm": 90, "power_mw": 300000, "instant_power_mw": 650000, "default_clock_mhz": 1980}]})");
  const Value values = lines_of(rigfit({"monitor", "--json", "--device", "0", "--count", "1"})).at(0).at("values");
  EXPECT_DOUBLE_EQ(values.at("power_watts").number(), 650);
  EXPECT_DOUBLE_EQ(values.at("default_clock_hz").number(), 1.98e9);
}

}  // namespace
}  // namespace rigfit::test
