#include "measure/checking.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/units.hpp"

namespace rigfit {

std::vector<uint32_t> pattern_words(uint32_t first, int64_t count) {
  std::vector<uint32_t> words(static_cast<size_t>(count));
  for (uint32_t i = 0; i < words.size(); ++i) words[i] = pattern_word(first + i);
  return words;
}

std::vector<int64_t> spot_checks(int64_t count, int64_t most) {
  const int64_t stretch = (count + most - 1) / most;
  Random random(static_cast<uint64_t>(count));
  std::vector<int64_t> positions = {0, count - 1};
  for (int64_t first = 0; first + stretch <= count; first += stretch)
    positions.push_back(first + static_cast<int64_t>(random.below(stretch)));
  return positions;
}

void poison(Buffer& buffer, int64_t offset, int64_t bytes) {
  const std::vector<std::byte> ones(static_cast<size_t>(std::min(bytes, 2 * MiB)), std::byte{0xff});
  for (int64_t done = 0; done < bytes; done += std::ssize(ones)) {
    buffer.write(offset + done, std::span(ones).first(std::min(ones.size(), static_cast<size_t>(bytes - done))));
  }
}

void wrong_result(const std::string& evidence) {
  // Release 0.1 may read the stored row, and knows a wrong result by these words.
  throw Error(Failure::wrong_result, "wrong result: " + evidence);
}

}  // namespace rigfit
