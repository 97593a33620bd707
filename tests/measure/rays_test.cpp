#include "backends/cpu/executor.hpp"
#include "measure/benchmarks.hpp"
#include "measure/ray_scene.hpp"
#include "probe/cpu.hpp"
#include "support/fake_kernel.hpp"
#include "support/support.hpp"

namespace rigfit::test {
namespace {

// Answers with the reference's own hits, and then spoils them.
class Tracer final : public Executor, public RayQueries {
 public:
  [[nodiscard]] const Capabilities& capabilities() const override { return real_->capabilities(); }
  std::unique_ptr<Buffer> allocate(int64_t bytes, Memory memory) override { return real_->allocate(bytes, memory); }
  Kernel& load(KernelId /*kernel*/) override { return kernel_; }
  Kernel& load_ray_kernel(Primitive /*primitive*/, std::span<const Point3> /*points*/) override { return kernel_; }
  void copy(Buffer& /*from*/, Buffer& /*to*/, int64_t /*bytes*/) override {}
  void flush() override {}
  void wait() override {}

  void trace(const Launch& launch) {
    std::vector<Hits> hits(launch.groups * capabilities().group_size);
    for (uint32_t item = 0; item < hits.size(); ++item) {
      for (uint32_t turn = lost_turns; turn < launch.scalars[0]; ++turn)
        hits[item].add(known_.nearest[(item + turn * ray_step) & launch.scalars[1]]);
    }
    hits.back().digest += wrong_primitive;
    hits.back().last_distance += wrong_distance;
    launch.buffers[2]->write(0, std::as_bytes(std::span(hits)));
  }

  std::optional<double> time(const std::function<void()>& enqueue) override { return real_->time(enqueue); }

  std::string verdict() {
    const Device cpu = read_cpu(Sysroot());
    Bench bench(*this, cpu, cpu, {.budget_seconds = 0.001, .sample_seconds = 0.0005});
    return error_of([&] { ray_rate(bench, Primitive::box); });
  }

  uint32_t lost_turns = 0;
  uint32_t wrong_primitive = 0;
  float wrong_distance = 0;

 private:
  std::unique_ptr<Executor> real_ = open_cpu(chosen_instruction_set());
  FakeKernel kernel_{[this](const Launch& launch) { trace(launch); }};
  KnownRays known_ = seeded_rays(Primitive::box, seeded_primitives(Primitive::box, 4096), 4096);
};

TEST(Rays, ALostTurnOrOneWrongHitYieldsNoFigure) {
  Tracer tracer;
  EXPECT_EQ(tracer.verdict(), "no error");
  tracer.lost_turns = 1;
  EXPECT_THAT(tracer.verdict(), HasSubstr("wrong result"));
  tracer.lost_turns = 0;
  tracer.wrong_primitive = 1;
  EXPECT_THAT(tracer.verdict(), HasSubstr("wrong result"));
  tracer.wrong_primitive = 0;
  tracer.wrong_distance = 0.01F;
  EXPECT_THAT(tracer.verdict(), HasSubstr("wrong result"));
}

// The far one covers the cube, and the near one only the part where x is below a half.
TEST(Rays, TheReferenceFindsTheNearerOfTwoWalls) {
  const std::map<Primitive, std::vector<Point3>> walls = {
      {Primitive::triangle,
       {{-2, -2, 0.75}, {9, -2, 0.75}, {-2, 9, 0.75}, {0.5, -9, 0.25}, {-9, 0, 0.25}, {0.5, 9, 0.25}}},
      {Primitive::box, {{-2, -2, 0.75}, {2, 2, 1}, {-2, -2, 0.25}, {0.5, 2, 0.25001F}}}};
  for (const auto& [primitive, points] : walls) {
    const KnownRays known = seeded_rays(primitive, points, 200);
    ASSERT_EQ(known.rays.size(), 200);
    for (size_t i = 0; i < known.rays.size(); ++i) {
      const auto& [origin, direction] = known.rays[i];
      const bool near = origin[0] + direction[0] * (0.25 - origin[2]) / direction[2] < 0.5;
      EXPECT_EQ(known.nearest[i].digest, near ? 2 : 1);
      EXPECT_NEAR(origin[2] + direction[2] * known.nearest[i].last_distance, near ? 0.25 : 0.75, 1e-5);
    }
  }
}

TEST(Rays, OtherBackEndsSayWhyTheyHaveNoFigure) {
  const Outcome outcome = Session().rigfit({"profile", "--backend", "cpu", "--only", "ray.*"});
  EXPECT_THAT(outcome.out + outcome.err, HasSubstr("only Vulkan has ray queries"));
}

}  // namespace
}  // namespace rigfit::test
