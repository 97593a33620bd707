// Build step: compiles every portable kernel for every architecture that one NVRTC knows.
// Usage: compile_cuda_images NVRTC_LIBRARY KERNEL_FOLDER OUTPUT_FOLDER

#include <algorithm>
#include <cstdio>
#include <future>
#include <set>

#include "backends/kernels.hpp"
#include "base/format.hpp"
#include "drivers/nvrtc.hpp"
#include "platform/files.hpp"

namespace rigfit {
namespace {

// One cubin serves the later minors of its major, so only those with code of their own, and Tegra chips, are listed.
Strings targets_of(const nvrtc::Compiler& compiler, const PortableProgram& program) {
  const std::set<int> wanted = {50, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 110, 120};
  const std::vector<int> known = compiler.architectures();
  Strings targets;
  for (const int sm : known) {
    if (wanted.contains(sm)) targets.push_back(formatted("sm_{}{}", sm, sm == 90 ? "a" : ""));
    // The block-scaled instructions need a target for exactly that chip.
    if (sm / 10 == 12 && program.name == PortableProgram::nvidia_matrices().name)
      targets.push_back(formatted("sm_{}a", sm));
  }
  // For GPUs newer than the toolkit.
  targets.push_back(formatted("compute_{}", std::min(75, *std::max_element(known.begin(), known.end()))));
  return targets;
}

std::vector<PortableProgram> all_programs() {
  std::vector<PortableProgram> programs = {PortableProgram::nvidia_matrices()};
  std::set<std::string> listed;
  for (const std::string& kernel : all_names<KernelId>()) {
    const PortableProgram program = PortableProgram::holding(parse_enum<KernelId>(kernel).value());
    if (listed.insert(program.name).second) programs.push_back(program);
  }
  return programs;
}

void compile_all(const std::string& library, const std::string& kernels, const std::string& output) {
  const nvrtc::Compiler compiler{Library({library})};
  const auto compile = [&](const PortableProgram& program) {
    const std::string source = read_file(kernels + "/prelude.h") + read_file(kernels + "/" + program.file);
    for (const std::string& target : targets_of(compiler, program)) {
      save_atomically(formatted("{}/{}.{}", output, program.name, target),
                      compiler.compile(source, program.definitions, target));
    }
  };
  std::vector<std::future<void>> jobs;
  for (const PortableProgram& program : all_programs())
    jobs.push_back(std::async(std::launch::async, compile, program));
  for (std::future<void>& job : jobs) job.get();
}

}  // namespace
}  // namespace rigfit

int main(int argc, char** argv) {
  try {
    if (argc != 4) throw std::invalid_argument("usage: compile_cuda_images NVRTC_LIBRARY KERNEL_FOLDER OUTPUT_FOLDER");
    rigfit::compile_all(argv[1], argv[2], argv[3]);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}
