# shellcheck shell=bash
# Installs what is missing, and builds. Sourced by the other scripts.
#   RIGFIT_SETUP=apt|conda|none   overrides the choice of package manager
#   RIGFIT_CACHE                  moves downloads and caches (default ~/.cache/rigfit)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build/release
cache=${RIGFIT_CACHE:-${XDG_CACHE_HOME:-${HOME:-$root}/.cache}/rigfit}

say() { printf '%s\n' "rigfit setup: $*" >&2; }
die() {
  say "$@"
  exit 3
}

on_macos() { [[ $(uname -s) == Darwin ]]; }

if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)); then
  die "this needs bash 4.4 or later; on macOS, 'brew install bash' puts one on PATH"
fi
if on_macos; then nproc() { sysctl -n hw.ncpu; }; fi

# The packages of these groups, for one manager: column 2 of packages.txt for apt, 3 for conda, 4 for pip.
packages() {
  local column=$1
  shift
  awk -v column="$column" -v groups=" $* " '!/^#/ && index(groups, " " $1 " ") && $column != "-" { print $column }' \
    "$root/scripts/lib/packages.txt"
}

missing_debs() {
  local package
  for package in $(packages 2 "$@"); do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

choose_manager() {
  if [[ -n ${RIGFIT_SETUP:-} ]]; then
    echo "$RIGFIT_SETUP"
  elif command -v apt-get >/dev/null && { [[ $EUID == 0 || -z $(missing_debs "$@") ]] || sudo -n true 2>/dev/null; }; then
    echo apt
  else
    echo conda
  fi
}

install_with_apt() {
  local missing as_root=()
  mapfile -t missing < <(missing_debs "$@")
  ((${#missing[@]})) || return 0
  [[ $EUID == 0 ]] || as_root=(sudo)
  say "installing with apt: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying with the lists at hand"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null ||
    die "apt failed; RIGFIT_SETUP=conda uses conda-forge instead"
}

conda_client() { command -v micromamba mamba conda | head -n 1 || true; }

# Usage: fill_conda_prefix PREFIX [PACKAGE]...
fill_conda_prefix() {
  local prefix=$1 client package missing=() verb=install
  shift
  for package; do
    compgen -G "$prefix/conda-meta/${package%%=*}-[0-9]*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  client=$(conda_client)
  [[ -n $client ]] || die "without root this needs micromamba, mamba or conda on PATH (see mamba.readthedocs.io);" \
    "or install the packages of scripts/lib/packages.txt yourself, and set RIGFIT_SETUP=none"
  [[ -d $prefix/conda-meta ]] || verb=create
  say "installing from conda-forge into $prefix: ${missing[*]}"
  "$client" "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${missing[@]}" >&2 ||
    die "$client could not install them; run it without --quiet to see why"
}

# Lavapipe and PoCL need libraries that exclude each other, so lavapipe has an environment of its own.
install_with_conda() {
  local prefix=$cache/conda vulkan=$cache/conda-lavapipe package together=() apart=()
  for package in $(packages 3 "$@"); do
    case $package in
      mesa-lavapipe) apart+=("$package") ;;
      pocl-cpu) [[ -e /etc/OpenCL/vendors/pocl.icd ]] || together+=("$package") ;; # two in one process crash
      *) together+=("$package") ;;
    esac
  done
  fill_conda_prefix "$prefix" "${together[@]}"
  fill_conda_prefix "$vulkan" "${apart[@]}"
  export PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix CXX=$prefix/bin/g++
  # The packages may need a newer C++ runtime than the compiler's own copy, and LD_LIBRARY_PATH must beat the run path.
  export LDFLAGS="${LDFLAGS:-} '-L$prefix/lib' -Wl,--enable-new-dtags"
  compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null ||
    export XDG_DATA_DIRS=${XDG_DATA_DIRS:-/usr/local/share:/usr/share}:$vulkan/share
}

# With conda-forge's Clang and libc++: Apple's own can read floats with from_chars only from macOS 26 on.
install_for_macos() {
  local prefix=$cache/conda wanted
  SDKROOT=$(xcrun --show-sdk-path) || die "this needs Apple's command line tools: xcode-select --install"
  mapfile -t wanted < <(packages 3 "$@" apple | grep -v '^gxx')
  fill_conda_prefix "$prefix" "${wanted[@]}"
  export SDKROOT PATH=$prefix/bin:$PATH CMAKE_PREFIX_PATH=$prefix CXX=$prefix/bin/clang++
  export CXXFLAGS="${CXXFLAGS:-} -D_LIBCPP_DISABLE_AVAILABILITY" LDFLAGS="${LDFLAGS:-} '-L$prefix/lib' '-Wl,-rpath,$prefix/lib'"
}

# Unpacks a group's PyPI packages into the cache, once for each list of versions.
install_with_pip() {
  local group=$1 wanted
  mapfile -t wanted < <(packages 4 "$group")
  [[ $(cat "$cache/$group/packages" 2>/dev/null) != "${wanted[*]}" ]] || return 0
  say "installing from PyPI into $cache/$group: ${wanted[*]}"
  rm -rf "${cache:?}/$group"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check --target "$cache/$group" "${@:2}" "${wanted[@]}" >&2 &&
    echo "${wanted[*]}" >"$cache/$group/packages"
}

ensure() {
  manager=$(choose_manager "$@")
  case $manager in
    apt) install_with_apt "$@" ;;
    conda) if on_macos; then install_for_macos "$@"; else install_with_conda "$@"; fi ;;
    none) ;;
    *) die "RIGFIT_SETUP must be apt, conda or none" ;;
  esac
}

# NVIDIA's compiler and headers, from the CUDA 12 line, whose code runs from driver 525. No GPU is needed.
ensure_cuda_kit() {
  [[ $manager == none ]] || install_with_pip cuda || say "NVIDIA's packages could not be installed; going on without them"
}

# Unpacked rather than installed, which would put a runtime or a service on the machine. Usage: unpack_deb FOLDER PACKAGE
unpack_deb() {
  local folder=$cache/$1 package=$2
  [[ $manager == apt && ! -d $folder/usr ]] || return 0
  say "unpacking $package into $folder"
  mkdir -p "$folder"
  (
    cd "$folder" || exit
    fetch() { apt-get download -qq "$package" 2>/dev/null; }
    fetch || { apt-get update -qq && fetch; } && dpkg -x ./*.deb .
  ) || say "$package could not be fetched; going on without it"
}

ensure_hip_header() { unpack_deb hip libamdhip64-dev; }

# A browser, Slurm and Kubernetes are too much to put on a developer's machine unasked, so only CI installs them.
ensure_outside_checkers() {
  [[ $manager == none ]] || install_with_pip checkers || say "the schema validator could not be installed; going on without it"
  # To load T4 results. Their dependencies are 500 MB, and what that work imports is listed or among the checkers.
  [[ $manager == none ]] || install_with_pip tuner --no-deps || say "Kernel Tuner could not be installed; going on without it"
  [[ -z ${CI:-} || $manager != apt ]] || install_with_apt outside
  [[ -z ${CI:-} ]] || ensure_from_conda kubernetes kubernetes-server=1.34 kubernetes-client=1.34 etcd openssl || true
  unpack_deb prometheus prometheus
  export PATH=$PATH:$cache/prometheus/usr/bin
}

# Only for their declarations. Debian's are older than AV1 encoding and most of Vulkan Video.
ensure_video_headers() {
  local wanted
  [[ $manager != none && -n $(conda_client) ]] || return 0
  mapfile -t wanted < <(packages 3 video)
  (fill_conda_prefix "$cache/video" "${wanted[@]}") || say "the video headers could not be installed; going on without them"
}

# Only for its declarations, so without the library, which is hundreds of megabytes.
ensure_cublas_header() {
  [[ $manager != none && -n $(conda_client) && ! -d $cache/cublas/targets ]] || return 0
  local platform=linux-64
  [[ $(uname -m) != aarch64 ]] || platform=linux-aarch64
  say "installing cuBLAS's headers into $cache/cublas"
  "$(conda_client)" create --yes --quiet --no-deps --prefix "$cache/cublas" --override-channels --channel conda-forge \
    libcublas-dev=12.9 "cuda-crt-dev_$platform=12.9" "cuda-cccl_$platform=12.9" >&2 || say "going on without them"
}

# For test equipment that Debian lacks. Fails where there is no conda client. Usage: ensure_from_conda FOLDER PACKAGE...
ensure_from_conda() {
  [[ $manager != none && -n $(conda_client) ]] || return 1
  (fill_conda_prefix "$cache/$1" "${@:2}") || { say "going on without $2" && return 1; }
}

ensure_powershell() {
  if command -v pwsh >/dev/null || ! ensure_from_conda powershell powershell; then return 0; fi
  export PATH=$PATH:$cache/powershell/bin DOTNET_ROOT=$cache/powershell/lib/dotnet
}

# Debian's is older than cooperative matrices. A conda build already has the new one.
ensure_recent_glslang() {
  [[ $manager != apt ]] || ensure_from_conda glslang glslang ||
    say "without conda-forge's glslang, Vulkan's matrix benchmarks may be left out"
}

# Debian's lavapipe has neither ray queries nor cooperative matrices, and its layers cannot validate the latter.
ensure_recent_lavapipe() {
  ensure_from_conda conda-lavapipe mesa-lavapipe || return 0
  ensure_from_conda vulkan-layers vulkan-validation-layers || true
}

# AMD's compiler, which needs no GPU. It stays out of the loader's path.
ensure_hiprtc() { ensure_from_conda hiprtc hip-runtime-amd=6.3 || true; }

# wgpu-native and its headers, from the package of wgpu's own makers. conda-forge's is of an older major version.
ensure_wgpu() {
  [[ $manager == none ]] || install_with_pip wgpu --no-deps || say "wgpu could not be installed; going on without WebGPU"
}

# Drivers that only the tests name. They stay out of the system's registries, so no other program sees their devices.
ensure_other_drivers() {
  [[ $manager != apt ]] || (install_with_apt rusticl) || say "going on without rusticl's libraries"
  unpack_deb rusticl mesa-opencl-icd
  unpack_deb swiftshader chromium-common
  [[ $(uname -m) != x86_64 ]] || ensure_from_conda intel-opencl intel-opencl-rt || true
}

# Real GPU binaries for `rigfit inspect`, as wheels that are never installed. Usage: download_wheels GROUP PLATFORM
download_wheels() {
  local folder=$cache/$1/$2 wanted
  mapfile -t wanted < <(packages 4 "$1")
  [[ $manager != none && $(cat "$folder/packages" 2>/dev/null) != "${wanted[*]}" ]] || return 0
  say "downloading from PyPI into $folder: ${wanted[*]}"
  rm -rf "$folder"
  local platforms=(--platform "$2")
  [[ $2 != linux ]] || platforms=(--platform manylinux_2_24_x86_64 --platform manylinux_2_27_x86_64)
  if python3 -m pip download --quiet --disable-pip-version-check --no-deps --only-binary :all: "${platforms[@]}" \
    --dest "$folder" "${wanted[@]}" >&2; then
    echo "${wanted[*]}" >"$folder/packages"
  else
    say "going on without them"
  fi
}

ensure_sample_wheels() {
  download_wheels wheels linux
  download_wheels wheels win_amd64
}

# Slang's library is in slangpy. Its makers' other wheel, slangtorch, has the program slangc.
ensure_slang() {
  [[ $manager == none ]] || install_with_pip slang --no-deps || say "Slang could not be installed; going on without it"
}

# What `rigfit fit` is held against: llama.cpp, the writer of its files, and a small model for the guide.
ensure_llama() {
  local wanted
  [[ $manager != none ]] || return 0
  mapfile -t wanted < <(packages 3 llama)
  [[ $(uname -m) != x86_64 ]] || ensure_from_conda llama "${wanted[@]}" || true
  install_with_pip gguf || say "gguf could not be installed; going on without it"
  [[ ! -f $cache/smollm/model.safetensors ]] || return 0
  say "downloading SmolLM2-135M-Instruct into $cache/smollm"
  install_with_pip hub || true
  PYTHONPATH=$cache/hub "$cache/hub/bin/hf" download --quiet HuggingFaceTB/SmolLM2-135M-Instruct \
    config.json tokenizer.json model.safetensors --local-dir "$cache/smollm" >&2 || say "going on without it"
}

ensure_test_equipment() {
  ensure_cuda_kit
  ensure_hip_header
  ensure_video_headers
  ensure_cublas_header
  ensure_hiprtc
  ensure_recent_glslang
  ensure_recent_lavapipe
  ensure_other_drivers
  ensure_slang
  ensure_wgpu
  ensure_powershell
  ensure_sample_wheels
  ensure_llama
  ensure_outside_checkers
}

# Unpacks a Debian source package into FOLDER/source. apt's own lists are left alone. Usage: unpack_source FOLDER PACKAGE
unpack_source() {
  local folder=$1 package=$2 options release
  say "unpacking the source of $package into $folder"
  rm -rf "$folder"
  mkdir -p "$folder"/{lists/partial,parts}
  sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >"$folder/parts/debian.sources" || true
  sed -n 's/^deb \(.*\/debian\/* \)/deb-src \1/p' /etc/apt/sources.list >"$folder/list" 2>/dev/null || true
  options=(-qq -o "Dir::Etc::sourcelist=$folder/list" -o "Dir::Etc::sourceparts=$folder/parts"
    -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder")
  release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  (
    cd "$folder" && apt-get "${options[@]}" update || exit
    apt-get "${options[@]}" source --download-only "$package" && exit
    say "the mirror lacks the newest source of $package; taking that of $release, without its security updates"
    apt-get "${options[@]}" source --download-only "$package/$release"
  ) >&2 || die "apt could not fetch the source of $package"
  dpkg-source --no-check --extract "$folder/$package"_*.dsc "$folder/source" >/dev/null
}

# Debian's libraries are for this machine, so other builds compile them from Debian's sources. Sets `source_options`.
ensure_library_sources() {
  local package table
  for package in re2 zlib libzstd; do
    [[ ! -f $cache/$package/complete ]] || continue
    unpack_source "$cache/$package" "$package"
    # Debian leaves out RE2's generated tables.
    [[ $package != re2 ]] || (
      cd "$cache/re2/source/re2" || exit
      perl make_perl_groups.pl >perl_groups.cc
      for table in casefold groups; do python3 "make_unicode_$table.py" >"unicode_$table.cc"; done
    )
    touch "$cache/$package/complete"
  done
  # shellcheck disable=SC2034 # for the callers
  source_options=("-DRIGFIT_RE2_SOURCE=$cache/re2/source" "-DRIGFIT_ZLIB_SOURCE=$cache/zlib/source"
    "-DRIGFIT_ZSTD_SOURCE=$cache/libzstd/source")
}

# Usage: configure PRESET [CMAKE OPTION]...
configure() {
  local preset=$1
  shift
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
  export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  (cd "$root" && cmake --preset "$preset" --log-level=WARNING "-DRIGFIT_CUDA_ROOT=$cache/cuda" "-DRIGFIT_HIP_ROOT=$cache/hip" "$@" >/dev/null)
}

# Usage: build TARGET [CMAKE OPTION]...
build() {
  configure release "${@:2}"
  cmake --build "$build" --parallel "$(nproc)" --target "$1" >&2
}
