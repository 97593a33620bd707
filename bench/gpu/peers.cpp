// Holds the first CUDA or HIP device to rigfit's GPU targets. Usage: rigfit_gpu_peers [SECONDS FOR EACH GEMM]
// Exits 1 if a target fails, 2 if none does but some could not be checked, and 77 without a device.

#include <algorithm>
#include <iostream>

#include "base/error.hpp"
#include "base/format.hpp"
#include "gemm.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "probe/cpu.hpp"
#include "probe/sources.hpp"
#include "targets.hpp"

namespace rigfit {
namespace {

constexpr int pairs = 5;

// The two are measured in turns, so that a drift hits both alike.
void check_ratio(const Card& card, const std::string& name, const std::string& peer, double at_least,
                 const std::function<double()>& peer_rate) {
  const std::string target = formatted("{} at {} of {}", name, at_least, peer);
  card.score.attempt(target, [&] {
    std::vector<double> ratios;
    for (int pair = 0; pair < pairs; ++pair) {
      const double theirs = peer_rate();
      ratios.push_back(card.best_figure(name).value / theirs);
    }
    const Estimate ratio = estimate_median(ratios);
    card.score.judge(target, formatted("{:.3f} ({:.3f} to {:.3f})", ratio.median, ratio.low, ratio.high),
                     ratio.median >= at_least);
  });
}

// Counted like bandwidth.copy: bytes read plus bytes written.
double driver_copy_rate(Bench& bench) {
  const int64_t bytes = std::min(GiB, bench.claim_memory() / 2);
  const auto from = bench.executor.allocate(bytes, Memory::device);
  const auto to = bench.executor.allocate(bytes, Memory::device);
  const TimedRun run = [&](int64_t copies) {
    return bench.timed([&] {
      for (int64_t i = 0; i < copies; ++i) bench.executor.copy(*from, *to, bytes);
    });
  };
  return bench.measure(run, calibrate(run, bench.plan), 2.0 * static_cast<double>(bytes)).value;
}

void check_identity(const Device& device, Scorecard& score) {
  const std::string target = "the facts that nvidia-smi gives";
  if (!find_program("nvidia-smi")) return score.not_checked(target, "it is not on PATH");
  std::string listed;
  Process smi({"nvidia-smi", "--query-gpu=uuid,name,compute_cap,memory.total", "--format=csv,noheader,nounits"}, {});
  std::string unused;
  for (const double deadline = now_seconds() + 15; now_seconds() < deadline && smi.receive(0.1, unused, listed);) {
  }
  for (const std::string& line : split(listed, '\n')) {
    const Strings cells = split(line, ',');
    if (cells.size() != 4 || cells[0] != device.uuid) continue;
    // CUDA's total leaves out what the driver reserves.
    const double share =
        static_cast<double>(device.memory_bytes.value_or(0)) / (parse_number(cells[3]).value_or(0) * MiB);
    const bool same = trim(cells[1]) == device.name && "sm_" + join(split(trim(cells[2]), '.'), "") == device.arch &&
                      (device.unified_memory == true || (share > 0.9 && share < 1.001));
    return score.judge(target, line, same);
  }
  if (device.partition == true) return score.not_checked(target, "it does not list partitions");
  score.judge(target, "it does not list " + device.uuid, false);
}

int check_first_card(Backend backend, const std::vector<Sighting>& cards, double gemm_seconds) {
  const Device& device = cards.front().device;
  const auto executor = open_executor(backend, *device.apis.at(backend).index);
  std::cout << device.name << ", " << executor->capabilities().kernels << "\n";
  Bench bench(*executor, device, read_cpu(Sysroot()), {});
  Scorecard score;
  const Card card{bench, backend, score};
  if (backend == Backend::cuda) check_identity(device, score);
  // A peak below a real GEMM's rate would be no peak.
  check_ratio(card, "compute.fp32", "the library's sgemm", 1, [&] { return library_sgemm_flops(card); });
  check_ratio(card, "bandwidth.read", "the driver's copy", 1, [&] { return driver_copy_rate(bench); });
  check_ratio(card, "bandwidth.copy", "the driver's copy", 0.95, [&] { return driver_copy_rate(bench); });
  check_targets(card);
  check_gemm(card, gemm_seconds);
  if (cards.size() > 1)
    score.not_checked(formatted("the other {} of {} cards", cards.size() - 1, cards.size()),
                      formatted("choose one with {}_VISIBLE_DEVICES", uppercase(name_of(backend))));
  return score.exit_status();
}

}  // namespace
}  // namespace rigfit

int main(int argc, char** argv) try {
  using namespace rigfit;
  const std::optional<double> gemm_seconds = argc > 1 ? parse_number(argv[1]) : 30;
  if (!gemm_seconds) throw std::invalid_argument("usage: rigfit_gpu_peers [SECONDS FOR EACH GEMM]");
  for (const Backend backend : {Backend::cuda, Backend::hip}) {
    const SourceReport report = read_source(name_of(backend), Sysroot());
    if (!report.sightings.empty()) return check_first_card(backend, report.sightings, *gemm_seconds);
    std::cout << formatted("no device of {}: {}\n", name_of(backend), report.state.reason);
  }
  std::cout << "NOT CHECKED: every target: they need a CUDA or HIP device\n";
  return 77;
} catch (const std::exception& error) {
  std::cout << error.what() << "\n";
  return 1;
}
