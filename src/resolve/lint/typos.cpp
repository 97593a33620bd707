#include "resolve/lint/typos.hpp"

#include <algorithm>

namespace rigfit::lint {
namespace {

std::string letters_of(const std::string& name) {
  std::string letters = lowercase(name);
  std::erase_if(letters, is_digit);
  return letters;
}

}  // namespace

void TypoFinder::add_name(const std::string& name) {
  lowercase_.try_emplace(lowercase(name), name);
  for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1))
    endings_.try_emplace(name.substr(dot + 1), name);
  std::string& longest = letters_[letters_of(name)];
  if (name.size() > longest.size()) longest = name;
}

std::optional<std::string> TypoFinder::name_near(const std::string& key) {
  if (const auto same = lowercase_.find(lowercase(key)); same != lowercase_.end()) return same->second;
  if (const auto longer = endings_.find(key); longer != endings_.end()) return longer->second;
  const auto [answer, is_new] = answers_.try_emplace(letters_of(key));
  if (is_new) {
    const auto similar = std::find_if(letters_.begin(), letters_.end(),
                                      [&](const auto& group) { return looks_like_typo(key, group.second); });
    if (similar != letters_.end()) answer->second = similar->second;
  }
  return answer->second;
}

}  // namespace rigfit::lint
