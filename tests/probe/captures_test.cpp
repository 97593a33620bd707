// Real machines' figures through the stand-ins and --sysroot, and this machine's software devices against their own
// tools.

#include "base/format.hpp"
#include "support/rig.hpp"

namespace rigfit::test {
namespace {

const std::string captures = std::string(shared_data_folder) + "/captures";

// Columns: file, gpu_index, name, total_memory_bytes, driver_version, arch, mig_count, kind.
std::vector<Strings> expected_rows(const std::string& capture) {
  std::vector<Strings> rows;
  for (const std::string& line : split(read_file(captures + "/EXPECTED.tsv"), '\n')) {
    if (line.starts_with(capture + "\t")) rows.push_back(split(line, '\t'));
  }
  return rows;
}

class Captures : public Rig {
 protected:
  void SetUp() override {
    if (!path_exists(captures)) GTEST_SKIP() << "the captures are not at " << captures;
    Rig::SetUp();
  }

  [[nodiscard]] bool matches(const Device& device, const Strings& row) const {
    const auto slices = std::count_if(host.devices.begin(), host.devices.end(),
                                      [&](const Device& other) { return other.parent == device.id; });
    const Backend api = device.apis.contains(Backend::opencl) ? Backend::opencl : Backend::vulkan;
    const std::string driver =
        device.apis.contains(api) ? device.apis.at(api).driver_version : host.state(Backend::cuda).driver_version;
    const std::string arch = is_digit(row[5][0])         ? "sm_" + join(split(row[5], '.'), "")
                             : row[5].starts_with("gfx") ? row[5]
                                                         : device.arch;
    return device.name == row[2] && (row[3] == "-" || device.memory_bytes == parse_integer(row[3])) &&
           (row[4] == "-" || device.apis.contains(Backend::hip) || contains(driver, row[4])) && device.arch == arch &&
           (row[6] == "-" || slices == parse_integer(row[6])) && device.is_gpu() == (row[7] == "gpu");
  }
};

// Needs no captures: each machine's file holds the names and sizes that its capture reported.
TEST_F(Rig, EveryMachineGivesEachOfItsCardsOnceWithItsMemory) {
  int64_t cards = 0;
  for (const std::string& name : list_folder(parent_of(machine_file("any")))) {
    if (!name.ends_with(".json")) continue;
    use_machine(name.substr(0, name.size() - 5));
    const Value machine = read_json_file(variables["STANDIN_MACHINE"]);
    std::vector<Device> left = probe().devices;
    std::erase_if(left, [](const Device& device) { return !device.is_gpu() || !device.parent.empty(); });
    for (const char* vendor : {"nvidia", "amd"}) {
      if (machine.find(vendor) == nullptr) continue;
      for (const Value& card : machine.at(vendor).items()) {
        const int64_t count = card.find("count") != nullptr ? card.at("count").integer() : 1;
        const auto is_it = [&](const Device& device) {
          const bool has_its_memory =
              card.find("memory_bytes") == nullptr || device.memory_bytes == card.at("memory_bytes").integer();
          return device.vendor == vendor && device.name == card.at("name").text() && has_its_memory;
        };
        for (int64_t copy = 0; copy < count; ++copy, ++cards) {
          const auto found = std::find_if(left.begin(), left.end(), is_it);
          ASSERT_NE(found, left.end()) << name << ": " << json_line(card) << "\n" << json_line(encode(left));
          left.erase(found);
        }
      }
      for (const Device& device : left) EXPECT_NE(device.vendor, vendor) << name << " has one too many";
    }
  }
  EXPECT_GE(cards, 30);
}

TEST_F(Captures, EveryMachineGivesExactlyItsCapturesDevices) {
  int machines = 0;
  for (const std::string& name : list_folder(parent_of(machine_file("any")))) {
    if (!name.ends_with(".json")) continue;
    ++machines;
    use_machine(name.substr(0, name.size() - 5));
    std::vector<Device> left = probe().devices;
    std::erase_if(left, [](const Device& device) { return device.kind == DeviceKind::cpu || !device.parent.empty(); });
    for (const Strings& row : expected_rows(read_json_file(variables["STANDIN_MACHINE"]).at("capture").text())) {
      const auto found =
          std::find_if(left.begin(), left.end(), [&](const Device& device) { return matches(device, row); });
      ASSERT_NE(found, left.end()) << join(row, " | ") << "\n" << json_line(encode(left));
      left.erase(found);
    }
    EXPECT_EQ(left.size(), 0) << name;
  }
  EXPECT_GE(machines, 15);
}

TEST_F(Captures, KfdTreesGiveOneDeviceForEachCardOrPartition) {
  for (const std::string tree : {"kfd/mi210-x8", "kfd/mi300x-cpx"}) {
    host = decoded<Host>(rigfit({"probe", "--json", "--sysroot", captures + "/" + tree}).json());
    ASSERT_EQ(gpus().size(), expected_rows(tree).size());
    for (const Strings& row : expected_rows(tree)) {
      const Strings facts = words(row[7]);  // "kfd node 2, device 0x740f, 104 CUs, location_id 25344"
      const int64_t location = *parse_integer(facts.back());
      const bool partitioned = contains(tree, "cpx");
      const Device* device = host.find(
          formatted("pci:0000:{:02x}:00.0{}", location >> 8, partitioned ? formatted("/{}", location & 7) : ""));
      ASSERT_NE(device, nullptr) << row[7];
      EXPECT_EQ(device->arch, row[5]);
      EXPECT_EQ(device->compute_units, parse_integer(facts[5]));
      EXPECT_EQ(device->partition, partitioned);
    }
  }
}

// The text after `label` on the first line that has it.
std::string reported(const std::string& output, const std::string& label) {
  const size_t at = output.find(label);
  if (at == std::string::npos) return "(no " + label + ")";
  const std::string rest = output.substr(at + label.size(), output.find('\n', at) - at - label.size());
  return std::string(trim(rest.substr(rest.find_first_not_of(" \t="))));
}

TEST(RealDrivers, PoclAndLavapipeAgreeWithClinfoAndVulkaninfo) {
  Session session;
  session.use_real_drivers();
  const auto host = decoded<Host>(session.rigfit({"probe", "--json"}).json());
  const Outcome clinfo = session.run({"clinfo", "--raw"});
  const std::string vulkaninfo = session.run({"vulkaninfo"}).out;
  const Device* pocl = host.find("software:pocl");
  const Device* lavapipe = host.find("software:llvmpipe");
  NEED(pocl != nullptr && lavapipe != nullptr && clinfo.status == 0 && contains(vulkaninfo, "deviceName"),
       "PoCL, lavapipe, clinfo and vulkaninfo");
  if (host.devices.size() > 3) GTEST_SKIP() << "the tools list other devices too";

  EXPECT_EQ(pocl->name, reported(clinfo.out, "CL_DEVICE_NAME"));
  EXPECT_EQ(pocl->compute_units, parse_integer(reported(clinfo.out, "CL_DEVICE_MAX_COMPUTE_UNITS")));
  EXPECT_EQ(pocl->memory_bytes, parse_integer(reported(clinfo.out, "CL_DEVICE_GLOBAL_MEM_SIZE")));
  EXPECT_EQ(pocl->apis.at(Backend::opencl).driver_version, reported(clinfo.out, "CL_DRIVER_VERSION"));
  EXPECT_EQ(lavapipe->name, reported(vulkaninfo, "deviceName"));
  EXPECT_THAT(reported(vulkaninfo, "apiVersion"), HasSubstr(lavapipe->apis.at(Backend::vulkan).api_version));
  EXPECT_EQ(lavapipe->subgroup_size, parse_integer(reported(vulkaninfo, "subgroupSize ")));
  EXPECT_EQ(lavapipe->has_feature("f16"), reported(vulkaninfo, "shaderFloat16 ") == "true");
  EXPECT_EQ(lavapipe->has_feature("ray_query"), reported(vulkaninfo, "rayQuery ") == "true");
  EXPECT_EQ(host.default_device().id, "cpu");
}

}  // namespace
}  // namespace rigfit::test
