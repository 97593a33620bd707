#include "drivers/cuda_toolkits.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "platform/conventions.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace rigfit {
namespace {

constexpr const char* chosen_folders = "RIGFIT_CUDA_PATH";

void add_matches(Strings& paths, const std::string& folder, std::string_view pattern, std::string_view suffix) {
  for (const std::string& name : list_folder(folder)) {
    if (glob_match(pattern, name)) paths.push_back(formatted("{}/{}{}", folder, name, suffix));
  }
}

// pip puts each library in a package of its own: site-packages/nvidia/cuda_nvrtc/lib, or nvidia/cu13/lib.
void add_pip_folders(Strings& folders, const std::string& prefix) {
  Strings packages;
  add_matches(packages, prefix + "/lib", "python3*", "/site-packages/nvidia");
  add_matches(packages, prefix + "/lib", "python3*", "/dist-packages/nvidia");
  add_matches(packages, prefix + "/Lib", "site-packages", "/nvidia");
  for (const std::string& nvidia : packages) {
    for (const std::string& subfolder : library_subfolders()) add_matches(folders, nvidia, "cu*", "/" + subfolder);
  }
}

}  // namespace

Strings cuda_library_folders() {
  Strings folders;
  if (const auto chosen = environment_variable(chosen_folders)) {
    folders = split_path_list(*chosen);
  } else {
    Strings prefixes;
    for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
      if (const auto prefix = environment_variable(name)) prefixes.push_back(*prefix);
    }
    if (const auto nvcc = find_program("nvcc")) {
      // Debian's toolkit is in /usr, where the loader looks anyway.
      if (const std::string prefix = parent_of(parent_of(real_path(*nvcc).value_or(*nvcc))); prefix != "/usr")
        prefixes.push_back(prefix);
    }
    add_matches(prefixes, "/usr/local", "cuda*", "");
    prefixes.insert(prefixes.end(), {"/opt/cuda", environment_variable("HOME").value_or("") + "/.local", "/usr/local"});
    for (const std::string& prefix : prefixes) {
      for (const std::string& subfolder : library_subfolders()) folders.push_back(prefix + "/" + subfolder);
      add_pip_folders(folders, prefix);
    }
    // The link is not followed, as a virtual environment's leads out of it.
    if (const auto python = find_program("python3")) add_pip_folders(folders, parent_of(parent_of(*python)));
  }
  Strings existing;
  for (const std::string& folder : folders) {
    if (const auto real = is_absolute(folder) ? real_path(folder) : std::nullopt) add_once(existing, *real);
  }
  return existing;
}

Strings cuda_library_candidates(const std::string& name, const Strings& folders) {
  Strings candidates;
  // CUDA 11 kept its first minor in the file names: 11.0 for the runtime, 11.2 for NVRTC, none for cuBLAS.
  for (const char* major : {"15", "14", "13", "12", "11.2", "11.0", "11"}) {
    const std::string file = native_library_name(formatted("lib{}.so.{}", name, major));
    for (const std::string& folder : folders) {
      if (std::string path = formatted("{}/{}", folder, file); path_exists(path)) candidates.push_back(std::move(path));
    }
    if (!environment_variable(chosen_folders)) candidates.push_back(file);
  }
  return candidates;
}

Strings cuda_libraries_for_driver(const std::string& name, int driver_cuda) {
  Strings candidates = cuda_library_candidates(name, cuda_library_folders());
  std::erase_if(candidates, [&](const std::string& candidate) {
    return parse_integer(split(version_in_library_name(candidate), '.').front()) > driver_cuda / 1000;
  });
  return candidates;
}

}  // namespace rigfit
