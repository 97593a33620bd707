// Two real projects' policies, as data.

#include <thread>

#include "resolve/lint.hpp"
#include "resolve/resolver.hpp"
#include "resolve/settings_file.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

const std::string trainer = std::string(source_folder) + "/examples/trainer/config/gpu/trainer.toml";
const std::string speakrs = std::string(source_folder) + "/examples/speakrs/speakrs.toml";

Resolver on(const std::string& file, const std::string& name, const std::string& arch = "", int64_t units = 0) {
  return {load_policy(file, read_file),
          Facts({}, {.name = name, .arch = arch, .compute_units = units, .memory_bytes = 80 * GiB}, {}, {})};
}

std::string kernel(const Resolver& device, const std::string& op, int batch, const Context& more = {}) {
  Context context = {{"op", op.starts_with("layer") ? "resnet." + op : op}, {"batch", batch}, {"allow_fp16", true}};
  context.insert(context.end(), more.begin(), more.end());
  return device.resolve(context)->find("kernel")->text();
}

// The least batch at which a layer runs in FP16, or 0.
int crossover(const Resolver& device, const std::string& op, const Context& more = {}) {
  for (int batch = 1; batch <= 64; ++batch) {
    if (kernel(device, op, batch, more) == "fp16") return batch;
  }
  return 0;
}

std::vector<int> crossovers(const Resolver& device, const std::string& layer, const Context& more = {}) {
  std::vector<int> found;
  for (const std::string stage : {"1", "2", "3", "4"})
    found.push_back(crossover(device, "layer" + stage + layer, more));
  return found;
}

TEST(Examples, PassTheCheck) {
  for (const std::string& file : {trainer, speakrs}) {
    const LintFindings findings = lint_settings(file, read_file);
    for (const InputError& problem : findings.problems) ADD_FAILURE() << problem.what();
    EXPECT_EQ(findings.warnings.size(), 0);
  }
}

TEST(Trainer, EachDeviceGetsItsFileAndLookalikesGetTheDefault) {
  const std::map<std::string, int> batches = {{"NVIDIA GeForce RTX 3050 Ti Laptop GPU", 64},
                                              {"NVIDIA GeForce RTX 3050", 64},
                                              {"NVIDIA A100-SXM4-80GB", 512},
                                              {"NVIDIA L40", 512},
                                              {"NVIDIA L40S", 512},
                                              {"NVIDIA H100 80GB HBM3", 1024},
                                              {"NVIDIA H200", 1024},
                                              {"NVIDIA GH200 480GB", 1024},
                                              {"NVIDIA RTX A1000", 256},
                                              {"NVIDIA L4", 256},
                                              {"NVIDIA GB200", 256},
                                              {"NVIDIA GeForce RTX 4090 Laptop GPU", 256},
                                              {"AMD EPYC", 256}};
  for (const auto& [name, batch] : batches) {
    const Settings settings = on(trainer, name).resolve({})->answer(false);
    EXPECT_EQ(settings.values.at("training.batch_size"), Value(batch)) << name;
    EXPECT_EQ(settings.values.members().size(), 8);
    EXPECT_EQ(settings.identity.at("name"), Value(name));
  }
}

TEST(Speakrs, Fp16StartsAtEachDevicesCrossovers) {
  const Resolver rtx4060ti = on(speakrs, "NVIDIA GeForce RTX 4060 Ti", "sm_89", 34);
  EXPECT_THAT(crossovers(rtx4060ti, ".1.conv2"), ElementsAre(1, 1, 8, 8));
  EXPECT_THAT(crossovers(rtx4060ti, ".0.conv1"), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(crossovers(on(speakrs, "NVIDIA GeForce RTX 4090", "sm_89", 128), ".0.conv1"), ElementsAre(1, 1, 4, 8));
  EXPECT_THAT(crossovers(on(speakrs, "NVIDIA A100-PCIE-40GB", "sm_80", 108), ".1.conv1"), ElementsAre(1, 16, 4, 4));
  EXPECT_THAT(crossovers(on(speakrs, "NVIDIA A100-SXM4-40GB", "sm_80", 108), ".0.conv1"), ElementsAre(1, 16, 4, 8));
  EXPECT_THAT(crossovers(on(speakrs, "Tesla T4", "sm_75", 40), ".0.conv1", {{"tier", 75}}), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(crossovers(on(speakrs, "NVIDIA GeForce RTX 5060 Ti", "sm_120", 36), ".1.conv1"), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(crossovers(on(speakrs, "NVIDIA A100-SXM4-80GB", "sm_80", 108), ".1.conv1"), ElementsAre(0, 0, 0, 0));
}

TEST(Speakrs, RecipesNeedTheirPlanTierModeAndConsent) {
  const Resolver card = on(speakrs, "NVIDIA GeForce RTX 4060 Ti", "sm_89", 34);
  for (const Value::Member& other :
       Context{{"plan", "fp32/fp32"}, {"tier", 75}, {"math", "fp32"}, {"allow_fp16", false}}) {
    EXPECT_EQ(kernel(card, "layer3.1.conv1", 8, {other}), "library") << other.key;
  }
  EXPECT_EQ(kernel(card, "sincnet.0", 5, {{"plan", "fp32/fp32"}, {"math", "fp32"}}), "fused_sincnet");
  const Resolver a100 = on(speakrs, "NVIDIA A100-SXM4-40GB", "sm_80", 108);
  EXPECT_EQ(kernel(a100, "layer3.1.conv1", 1), "a100_plan");
  EXPECT_EQ(kernel(a100, "layer3.1.conv1", 2), "library");
}

TEST(Speakrs, ExceptionsAreExactAndClassesCatchTheRest) {
  const Resolver card = on(speakrs, "NVIDIA GeForce RTX 5060 Ti", "sm_120", 36);
  EXPECT_EQ(kernel(card, "resnet.seg_1", 32), "dense_head");
  EXPECT_EQ(kernel(card, "resnet.seg_1", 31), "library");
  EXPECT_EQ(kernel(card, "resnet.seg_1", 32, {{"math", "fp32"}}), "library");
  EXPECT_EQ(kernel(card, "layer2.1.conv1", 32), "tf32_early");
  const Resolver t4 = on(speakrs, "Tesla T4", "sm_75", 40);
  EXPECT_EQ(kernel(t4, "resnet.conv1", 4, {{"tier", 75}}), "t4_stem");
  EXPECT_EQ(kernel(t4, "layer1.0.conv1", 4, {{"tier", 75}, {"allow_fp16", false}}), "fp32_trunk");
  const Resolver turing = on(speakrs, "NVIDIA GeForce RTX 2080", "sm_75", 46);
  EXPECT_EQ(kernel(turing, "layer4.0.conv1", 4), "fp16");
  EXPECT_EQ(kernel(turing, "layer4.0.conv1", 4, {{"allow_fp16", false}}), "library");
}

TEST(Resolver, GivesThreadsTheRightAnswers) {
  const Resolver card = on(speakrs, "NVIDIA GeForce RTX 4090", "sm_89", 128);
  const auto work = [&] {
    for (int batch = 1; batch < 6000; ++batch)
      ASSERT_EQ(kernel(card, "layer4.0.conv1", batch), batch >= 8 ? "fp16" : "library");
  };
  const std::jthread other(work);
  work();
  EXPECT_THAT(error_of([&] {
                static_cast<void>(card.resolve({{"batch", "3"}}));
              }),
              HasSubstr("is an integer, not text"));
}

}  // namespace
}  // namespace rigfit::test
