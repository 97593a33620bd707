#include "backends/cuda/source.hpp"

#include <algorithm>

#include "backends/cuda/code.hpp"
#include "backends/cuda/standard_headers.hpp"
#include "base/format.hpp"
#include "platform/files.hpp"

namespace rigfit {
namespace {

// From declarations such as ".param .u64 .ptr .align 1 name" and ".param .align 64 .b8 name[128]".
std::optional<std::vector<KernelParameter>> parameters_in(const std::string& ptx, const std::string& symbol) {
  const size_t entry = ptx.find(".entry " + symbol + "(");
  if (entry == std::string::npos) return std::nullopt;
  const size_t start = ptx.find('(', entry) + 1;
  std::vector<KernelParameter> parameters;
  for (const std::string& declaration : split(ptx.substr(start, ptx.find(')', start) - start), ',')) {
    KernelParameter parameter;
    for (const std::string& word : words(declaration)) {
      if (const auto bits = word.size() > 2 && word[0] == '.' ? parse_integer(word.substr(2)) : std::nullopt) {
        parameter.bytes = *bits / 8;
        if (word[1] != 'b') parameter.is_float = word[1] == 'f';
      }
      if (const size_t open = word.find('['); open != std::string::npos)
        parameter.bytes = parse_integer(word.substr(open + 1, word.size() - open - 2));
    }
    // Only a pointer is marked, and only by some compilers.
    if (contains(declaration, ".ptr")) parameter.kind = KernelParameter::Kind::buffer;
    if (parameter.bytes != 8 || parameter.is_float == true) parameter.kind = KernelParameter::Kind::value;
    if (parameter.bytes) parameters.push_back(parameter);
  }
  return parameters;
}

// Where toolkits, conda and pip keep cuda_fp16.h and its kin.
Strings header_folders(const std::string& library) {
  std::string root = parent_of(parent_of(real_path(library).value_or(library)));
  // One level further down lie CUDA 13's bin/x64 on Windows, and Debian's lib/x86_64-linux-gnu.
  if (has({"bin", "lib"}, file_name_of(root))) root = parent_of(root);
  Strings folders = {root + "/include", root + "/include/cccl", root + "/../cuda_runtime/include",
                     root + "/../cuda_cccl/include"};
  // The system's headers are for the host, unless the toolkit's lie among them.
  std::erase_if(folders, [](const std::string& folder) {
    return !is_folder(folder) || (folder == "/usr/include" && !path_exists(folder + "/cuda_fp16.h"));
  });
  return folders;
}

// The job's own files come first, and so does the toolkit's cuda.h. A toolkit's folder may also hold the host's
// standard headers, which do not compile.
HeaderTexts missing_headers(const Strings& job_folders, const Strings& toolkit_folders) {
  const auto is_in = [](const Strings& folders, const std::string& name) {
    return std::any_of(folders.begin(), folders.end(),
                       [&](const auto& folder) { return path_exists(folder + "/" + name); });
  };
  HeaderTexts headers = cuda_standard_headers();
  std::erase_if(headers, [&](const auto& header) { return is_in(job_folders, header.first); });
  if (is_in(toolkit_folders, "cuda.h")) headers.erase("cuda.h");
  return headers;
}

}  // namespace

gpu::CompiledSource compile_cuda_source(const KernelSource& source, int device_sm, int driver_cuda) {
  Strings refusals;
  const std::vector<NvrtcWay> ways = nvrtc_ways(device_sm, driver_cuda, refusals);
  if (ways.empty() && !refusals.empty()) throw Error(Failure::absent, "no NVRTC works: " + join(refusals, "; "));
  if (ways.empty())
    throw Error(Failure::absent,
                "compiling CUDA needs an NVRTC that suits this GPU and driver, and none was found; install a CUDA "
                "toolkit, or pip's nvidia-cuda-nvrtc");
  const auto& [compiler, usual_target] = ways.front();
  Strings options = source.options;
  // Without it, the host functions that cuda.h declares are errors.
  if (!has(options, "--device-as-default-execution-space")) add_once(options, "-default-device");
  const Strings toolkit_folders = header_folders(compiler.library.path());
  for (const Strings& folders : {source.include_folders, toolkit_folders}) {
    for (const std::string& folder : folders) options.push_back("--include-path=" + folder);
  }
  const Compilation result = compiler.try_compile(
      source.with_definitions(), options, source.target.empty() ? usual_target.name() : source.target, source.entry,
      missing_headers(source.include_folders, toolkit_folders));
  if (result.image.empty()) refuse_source(result.log);
  return {result.image, result.symbol, parameters_in(result.ptx, result.symbol)};
}

}  // namespace rigfit
