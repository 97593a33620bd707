#include "base/content_hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/format.hpp"

namespace rigfit {

struct ContentHash::State {
  XXH3_state_t xxh3{};
};

ContentHash::ContentHash() : state_(std::make_unique<State>()) { XXH3_128bits_reset(&state_->xxh3); }

ContentHash::~ContentHash() = default;

void ContentHash::add(std::string_view bytes) { XXH3_128bits_update(&state_->xxh3, bytes.data(), bytes.size()); }

std::string ContentHash::text() const {
  const XXH128_hash_t digest = XXH3_128bits_digest(&state_->xxh3);
  return formatted("xxh128:{:016x}{:016x}", digest.high64, digest.low64);
}

}  // namespace rigfit
