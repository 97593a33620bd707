#pragma once

#include <map>
#include <string>

// A gate stands between rigfit and one vendor function. It notes the call, and on request fails, crashes or hangs.
//   FAULT_FOLDER  where `trace` gets a line for each lookup and call, and `fired` appears once the fault has struck
//   FAULT         "FUNCTION N ACTION": a worker's Nth call of it does `error`, `crash` or `hang`, once for the folder
namespace rigfit::test {

inline constexpr int max_traced_calls = 64;  // of one function in one worker
inline constexpr const char* crash_words = "the gate gives up";

// By the longest start of a function's name: each library's word for trouble of its own.
inline int error_code_of(const std::string& function) {
  static const std::map<std::string, int> codes = {{"cl", -6},     {"cu", 999},    {"cublas", 14}, {"hip", 999},
                                                   {"hiprtc", 11}, {"nvEnc", 20},  {"NvEnc", 20},  {"nvml", 999},
                                                   {"nvrtc", 11},  {"rocblas", 6}, {"vk", -13}};
  int found = 0;
  for (const auto& [start, code] : codes) {
    if (function.starts_with(start)) found = code;
  }
  return found;
}

}  // namespace rigfit::test
