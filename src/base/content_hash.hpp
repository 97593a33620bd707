#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace rigfit {

// 128-bit XXH3 of bytes that come in pieces. It is stored, so it must never change. It is no defence against forgery.
class ContentHash {
 public:
  ContentHash();
  ContentHash(const ContentHash&) = delete;
  ContentHash& operator=(const ContentHash&) = delete;
  ~ContentHash();

  void add(std::string_view bytes);
  [[nodiscard]] std::string text() const;  // "xxh128:" and 32 hexadecimal digits

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rigfit
