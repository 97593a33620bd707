// Every vendor call fails in turn: through the stand-in drivers, the real compilers, and the machine's Vulkan and
// OpenCL.

#include "backends/resources.hpp"
#include "base/format.hpp"
#include "faults/gates.hpp"
#include "faults/sweep.hpp"
#include "measure/profiler.hpp"
#include "measure/worker.hpp"
#include "model/tuning.hpp"
#include "probe/probe.hpp"
#include "telemetry/monitor.hpp"

namespace rigfit::test {
namespace {

// A state's reason is a loss, and so is any status but ok. The rest are facts.
Value without_losses(const Value& record, Told& told) {
  if (!record.is_object()) return record;
  Value kept = Value::Object{};
  for (const auto& [key, member] : record.members()) {
    if (key == "reason") told.losses += member.text() + "\n";
    if (has({"reason", "cause", "error_code", "sources"}, key) || (key == "status" && member != Value("ok"))) continue;
    kept.set(key, without_losses(member, told));
  }
  return kept;
}

class VendorFaults : public FaultSweep {
 protected:
  Host probed(double timeout_seconds = 120, bool video = false) const {
    return probe_host({.worker = worker(),
                       .timeout_seconds = timeout_seconds,
                       .sysroot = folder.path("root"),
                       .environment = {},
                       .video = video});
  }

  void use(const std::string& machine) {
    use_machine(formatted("{}/tests/{}.json", source_folder, machine));
    variables.erase("FAULT");
    host = probed();
  }

  void use_software_drivers() {
    use_real_drivers();
    variables["LD_LIBRARY_PATH"] = "";
    variables["POCL_CACHE_DIR"] = variables["MESA_SHADER_CACHE_DIR"] = folder.path("cache");
    host = probed();
  }

  [[nodiscard]] const Device* first_with(Backend backend) const {
    const auto found = std::find_if(host.devices.begin(), host.devices.end(),
                                    [&](const Device& one) { return host.can_use(one, backend); });
    return found != host.devices.end() ? &*found : nullptr;
  }

  // A card whose UUID is lost goes by its address.
  [[nodiscard]] std::string sound_id(const Device& device) const {
    for (const Device& known : host.find(device.id) == nullptr ? host.devices : std::vector<Device>{}) {
      if (device.id == "pci:" + known.pci_address && known.partition != true) return known.id;
    }
    return device.id;
  }

  Work probing(bool video) {
    const auto run = [this, video](double timeout_seconds) {
      const Host found = probed(timeout_seconds, video);
      Told told;
      told.add("backends", without_losses(encode(found.backends), told));
      told.add("sources", without_losses(encode(found.sources), told));
      for (Device device : found.devices) {
        if (device.kind == DeviceKind::cpu) continue;
        if (device.sources["name"] == "derived") device.name.clear();
        device.id = sound_id(device);
        if (device.apis.contains(Backend::opencl))
          device.apis[Backend::opencl].index.reset();  // a lost platform moves it
        Told own;
        own.add(device.id, without_losses(encode(device), told));
        std::erase_if(own.facts, [](const auto& fact) { return fact.second == "\"\""; });
        told.facts.merge(own.facts);
        EXPECT_THAT(own.facts, IsEmpty()) << "one device is listed twice";
      }
      return told;
    };
    return {run, max_traced_calls};
  }

  Work monitoring() {
    const auto run = [this](double timeout_seconds) {
      Monitor monitor({host.devices.front()}, {worker(), "", 0, 0.001, timeout_seconds});
      const Monitor::Feed& feed = monitor.feeds().front();
      monitor.advance();
      Told told{.losses = feed.failure};
      for (const Sensor& sensor : feed.sensors) {
        told.losses += "\n" + sensor.reason;
        if (sensor.status == SensorStatus::ok) told.add(sensor.name, "ok");
      }
      for (const auto& [what, value] : feed.reading.values)
        told.add("last " + name_of(what), what == Sensed::energy ? Value("rises") : Value(value));
      if (feed.reading.throttle_reasons) told.add("last throttle", encode(*feed.reading.throttle_reasons));
      return told;
    };
    return {run};
  }

  // Times differ from run to run, but no figure is given unless its results were right.
  static Told figures_of(const std::vector<Measurement>& figures, const std::vector<Skip>& skipped) {
    Told told;
    for (const Measurement& figure : figures) {
      EXPECT_GT(figure.value, 0);
      const Subject& subject = figure.subject;
      told.add(formatted("{} {} {}", subject.device, subject.name, json_line(subject.params)), figure.unit);
    }
    for (const Skip& skip : skipped) {
      EXPECT_NE(skip.cause, SkipCause::wrong_result) << "a failure went unnoticed: " << skip.reason;
      told.losses += skip.reason + "\n";
    }
    return told;
  }

  // The wrapper's TMPDIR overrides the profiler's CompilerFolder, which a killed compiler's files would go with.
  WorkerSetup worker_with_own_folder() {
    make_folders(folder.path("compiler"));
    const std::string usual = std::exchange(variables["TMPDIR"], folder.path("compiler"));
    WorkerSetup setup = worker();
    variables["TMPDIR"] = usual;
    return setup;
  }

  Work profiling(Backend backend, const Strings& figures, int calls_each = 1) {
    const auto run = [=, this](double timeout_seconds) {
      const Profile profile = run_profile(host,
                                          {.only = figures,
                                           .backends = {name_of(backend)},
                                           .budget_seconds = 0.005,
                                           .timeout_seconds = timeout_seconds},
                                          worker_with_own_folder(), nullptr);
      return figures_of(profile.measurements, profile.skipped);
    };
    return {run, calls_each};
  }

  // Straight to a worker, since a profile would spend its whole budget on the search.
  Work multiplying(Backend backend) {
    const auto run = [=, this](double timeout_seconds) {
      WorkerRequest job{*first_with(backend), host.cpu(), backend, 0.01};
      Value request = encode(job);
      request.set("task", "measure");
      Worker child(worker_with_own_folder(), request);
      StepReply answer;
      const GemmStep product{.problem = {8, 8, 8, Number::fp32}, .time = {.left = 120, .per_problem = 0.02}};
      for (int step = 0; step < 2 && !answer.failure; ++step) {
        if (step == 1)
          child.send(encode(Step{.benchmark = gemm::figure_name, .seconds_each = 0.01, .product = product}));
        const Worker::Reply reply = child.next(timeout_seconds);
        answer = reply.outcome == Worker::Outcome::message
                     ? decoded<StepReply>(reply.message)
                     : StepReply{.failure = StepFailure{SkipCause::crashed, reply.reason}};
      }
      Told told = figures_of(answer.findings.measurements, answer.findings.skipped);
      if (answer.failure) told.losses += answer.failure->reason;
      return told;
    };
    return {run};
  }

  // Compiling has two minutes whatever the job says, so nothing hangs here.
  Work tuning(Backend backend, const std::string& source, const std::string& kernel, const char* values = "1") {
    const std::string job = folder.write(
        "job.toml",
        formatted("[space]\nA = [{}]\n[kernel]\nsource = '''{}'''\ngrid = 1\nblock = 1\n{}", values, source, kernel));
    const auto run = [=, this](double /*timeout_seconds*/) {
      variables["RIGFIT_LAUNCHER"] = worker_path();
      const Outcome outcome = rigfit({"tune", job, "--json", "--quiet", "--fresh", "--backend", name_of(backend)});
      EXPECT_THAT(outcome.status, ::testing::AnyOf(0, 1, 3)) << "the job is blamed: " << outcome.err;
      Told told{.losses = outcome.err};
      for (const Trial& trial : outcome.out.empty() ? std::vector<Trial>{} : decoded<Tuning>(outcome.json()).trials) {
        told.losses += "\n" + trial.reason;
        if (trial.status != TrialStatus::crashed && trial.status != TrialStatus::over_limit)
          told.add(config_text(trial.config), name_of(trial.status));
      }
      return told;
    };
    return {.run = run, .hangs = false};
  }
};

TEST_F(VendorFaults, InAProbe) {
  use("faults/every_api");
  ASSERT_EQ(gpus().size(), 3);
  sweep(probing(false));
  sweep(probing(true));
}

TEST_F(VendorFaults, InAProbeOfMigSlices) {
  use("machines/a100-mig");
  Work work = probing(false);
  work.calls_each = 2;
  work.hangs = false;
  sweep(work);
}

TEST_F(VendorFaults, InTheMonitor) {
  use("faults/every_api");
  sweep(monitoring());
}

TEST_F(VendorFaults, OnCuda) {
  NEED(!embedded_cuda_images().empty() && *nvrtc_path != 0, "NVRTC");
  use("faults/two_cards");
  sweep(profiling(Backend::cuda, {"launch.copy", "launch.graph_replay", "transfer.*"}, 2));
  variables["RIGFIT_CUDA_PATH"] = standin_folder;  // cuBLASLt alone
  sweep(multiplying(Backend::cuda));
  variables["RIGFIT_CUDA_PATH"] = parent_of(nvrtc_path);
  sweep(tuning(Backend::cuda, std::string(source_folder) + "/tests/standins/first_of_map.cu", R"(entry = "first_of_map"
shared = "64 * KiB"
arguments = [{type = "f32", count = 64, fill = 5, tensor_map = {shape = [8, 8], box = [8, 8]}}, {type = "f32", count = 1, expect = 5}])"));
  EXPECT_THAT(never_failed("cu*"), ElementsAre("cuMemcpyDtoDAsync_v2"));  // only the conformance suite calls it
  EXPECT_THAT(never_failed("nvrtc*"), IsEmpty());
}

TEST_F(VendorFaults, OnHip) {
  NEED(*hiprtc_path != 0, "hiprtc");
  variables["RIGFIT_HIPRTC"] = hiprtc_path;
  use("faults/two_cards");
  sweep(probing(false));
  sweep(profiling(Backend::hip, {"launch.copy", "launch.graph_replay", "transfer.*"}));
  // The compiler's three are called by the code that OnCuda sweeps with NVRTC.
  EXPECT_THAT(never_failed("hip*"), ElementsAre("hipMemcpyDtoDAsync", "hiprtcAddNameExpression", "hiprtcGetLoweredName",
                                                "hiprtcGetProgramLog"));
}

TEST_F(VendorFaults, OnVulkan) {
  use_software_drivers();
  NEED(first_with(Backend::vulkan) != nullptr, "a Vulkan driver");
  sweep(profiling(Backend::vulkan, {"launch.graph_replay", "transfer.to_host"}));
  EXPECT_THAT(never_failed("vk*"), IsEmpty());
}

TEST_F(VendorFaults, OnOpenCl) {
  use_software_drivers();
  NEED(first_with(Backend::opencl) != nullptr, "an OpenCL driver");
  sweep(profiling(Backend::opencl, {"launch.enqueue", "transfer.*"}));
  sweep(
      tuning(Backend::opencl,
             folder.write("one.cl", "#if A == 2\n#error\n#endif\n__kernel void one(__global float* out) { *out = 1; }"),
             "entry = 'one'\narguments = [{type = 'f32', count = 1, expect = 1}]", "1, 2"));
  EXPECT_THAT(never_failed("cl*"), ElementsAre("clEnqueueCopyBuffer"));  // only the conformance suite calls it
}

}  // namespace
}  // namespace rigfit::test
