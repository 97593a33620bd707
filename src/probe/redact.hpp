#pragma once

#include <map>

#include "model/host.hpp"

namespace rigfit {

// Takes host names, user names, users' paths, serial numbers and UUIDs out of records, which stay valid.
class Redactor {
 public:
  Redactor();  // knows this machine's name, and this user's name and folders

  // A record may come from another machine. Several that go together are all learned first, so that their devices
  // keep matching.
  void learn(const Value& record);
  void hide(const std::string& text, const std::string& replacement);

  [[nodiscard]] Value redacted(Value record) const;
  [[nodiscard]] std::string redacted_text(const std::string& text) const;

 private:
  void learn_text(const std::string& key, const std::string& text);
  void learn_name(const std::string& name, const char* replacement);
  void learn_folder(std::string_view folder);
  void scrub(Value& value, bool may_hold_names, bool has_users_keys) const;
  [[nodiscard]] std::string without_identifiers(std::string text) const;
  [[nodiscard]] std::string without_paths(std::string_view text) const;
  [[nodiscard]] std::string without_names(std::string text) const;

  std::map<std::string, std::string, std::greater<>> identifiers_;  // so that a text comes before its prefixes
  std::map<std::string, std::string, std::greater<>> names_;        // in lower case
  Strings folders_;                                                 // which may hold any character
  size_t next_gpu_ = 0;
};

}  // namespace rigfit
