#include "platform/windows/instructions.hpp"

#include <cstring>
#include <vector>

#include "platform/instructions.hpp"

namespace rigfit {
namespace {

std::string letters_of(const std::vector<unsigned>& words) {
  std::string text(words.size() * sizeof(unsigned), '\0');
  std::memcpy(text.data(), words.data(), text.size());
  return text.substr(0, text.find('\0'));
}

}  // namespace

std::map<std::string, std::string> win32::processor_identity() {
  std::vector<unsigned> brand;
  for (const unsigned leaf : {0x80000002, 0x80000003, 0x80000004}) {
    for (const unsigned word : read_cpuid(leaf)) brand.push_back(word);
  }
  const auto [last_leaf, maker_start, maker_end, maker_middle] = read_cpuid(0);
  const unsigned signature = read_cpuid(1).front();
  const unsigned family = signature >> 8 & 15;
  return {{"vendor_id", letters_of({maker_start, maker_middle, maker_end})},
          {"model name", letters_of(brand)},
          {"cpu family", std::to_string(family + (family == 15 ? signature >> 20 & 255 : 0))},
          {"model", std::to_string((signature >> 4 & 15) + (family >= 6 ? signature >> 12 & 0xf0 : 0))},
          {"flags", join(usable_cpu_flags(), " ")}};
}

bool request_amx_registers() { return true; }  // Windows gives them at their first use

}  // namespace rigfit
