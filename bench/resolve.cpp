// Times the public C++ calls on a settings file. Usage: rigfit_bench_resolve SETTINGS HOST (fresh | repeat | load)
// Prints microseconds: of `in_context` for a new context, of the same for a known one, or of `resolve`.

#include <chrono>
#include <iostream>

#include "rigfit/rigfit.hpp"

namespace {

template <class Work>
double microseconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: rigfit_bench_resolve SETTINGS HOST (fresh | repeat | load)");
  const std::string mode = argv[3];
  const rigfit::Host host = rigfit::load_host(argv[2]);
  if (mode == "load") {
    std::cout << microseconds_of([&] { rigfit::resolve(host, argv[1]); }) << "\n";
    return 0;
  }
  const rigfit::Settings settings = rigfit::resolve(host, argv[1]);
  constexpr int layers = 100;
  const int calls = mode == "fresh" ? 20'000 : 200'000;
  const auto ask_all = [&] {
    for (int call = 0; call < calls; ++call) {
      const std::string op = "resnet.layer" + std::to_string(call % layers) + ".conv1";
      const int batch = 64 + (mode == "fresh" ? call : 0);
      if (settings.in_context({{"op", op}, {"batch", batch}})["kernel"].text() == "library")
        throw std::logic_error("no recipe applied");
    }
  };
  std::cout << microseconds_of(ask_all) / calls << "\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
