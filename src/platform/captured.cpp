#include "platform/captured.hpp"

namespace rigfit {

void Captured::append(std::string_view bytes) {
  text_ += bytes;
  if (whole_) whole_->add(bytes);
  if (whole_ && on_overflow) on_overflow(bytes);
  if (text_.size() <= 2 * half_limit) return;
  if (!whole_ && on_overflow) on_overflow(text_);
  if (!whole_) whole_.emplace().add(text_);
  text_.erase(half_limit, half_limit / 2);
}

}  // namespace rigfit
