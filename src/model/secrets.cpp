#include "model/secrets.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace rigfit {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr size_t shortest_sought = 4;    // a shorter value would be found all over any text
constexpr size_t shortest_anywhere = 8;  // a shorter one is sought only as a whole word

bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
bool is_in_name(char c) { return is_alphanumeric(c) || c == '_' || c == '-'; }

// "hfToken2" and "--hf-token" both give "hf" and "token".
Strings words_of_name(std::string_view name) {
  std::string spaced;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && name[i] >= 'A' && name[i] <= 'Z' && name[i - 1] >= 'a' && name[i - 1] <= 'z') spaced += ' ';
    spaced += is_letter(name[i]) ? name[i] : ' ';
  }
  return words(lowercase(spaced));
}

enum class Secrecy { none, if_it_looks_random, unless_a_number, always };

// Tuning is full of harmless tokens and keys: --max-tokens, --eos-token, sort's --key.
Secrecy secrecy_of(std::string_view name) {
  static const Strings always = words("secrets credential credentials creds authorization passcode");
  static const Strings endings = words("password passwd passphrase secret apikey accesskey privatekey secretkey");
  static const Strings places = words("file path dir folder name url id type length size mode user username");
  static const Strings of_models = words("eos bos pad unk cls stop sep mask max min per first last next start end num");
  static const Strings of_keys = words(
      "api access secret private license licence auth signing encryption master account "
      "client subscription service");
  static const Strings of_work =
      words("no llvm opt compiler one two first second single multi render forward backward");
  const Strings parts = words_of_name(name);
  if (has(parts, "webhook")) return Secrecy::if_it_looks_random;
  if (parts.empty() || has(places, parts.back())) return Secrecy::none;
  const auto any_in = [&](const Strings& list) {
    return std::any_of(parts.begin(), parts.end(), [&](const std::string& part) { return has(list, part); });
  };
  const std::string& last = parts.back();
  const auto is_ending = [&](const std::string& ending) { return last.ends_with(ending); };
  if (any_in(always) || any_in(endings) || std::any_of(endings.begin(), endings.end(), is_ending))
    return Secrecy::always;
  if (last == "pwd" || (parts.size() > 1 && last == "pw")) return Secrecy::always;
  if (last.ends_with("token")) return any_in(of_models) ? Secrecy::none : Secrecy::unless_a_number;
  if (last == "key" && any_in(of_keys)) return Secrecy::always;
  if (has({"pass", "auth"}, last) && parts.size() > 1 && !any_in(of_work)) return Secrecy::unless_a_number;
  const bool is_suspect =
      has({"key", "pass", "auth", "cookie", "pat", "sig", "signature", "jwt"}, last) || has(parts, "token");
  return is_suspect ? Secrecy::if_it_looks_random : Secrecy::none;
}

// The length of the token at the start of `text`, by the prefixes that their issuers document; or 0.
size_t token_length(std::string_view text) {
  static const Strings prefixes =
      words("hf_ sk- sk_live_ ghp_ gho_ ghu_ ghs_ github_pat_ glpat- xoxb- xoxp- AKIA ASIA AIza eyJ nvapi- pypi- npm_");
  constexpr size_t shortest_run = 16;  // of letters and digits, which a name such as hf_hub_download lacks
  if (std::none_of(prefixes.begin(), prefixes.end(), [&](const auto& prefix) { return text.starts_with(prefix); }))
    return 0;
  size_t length = 0;
  size_t run = 0;
  size_t longest = 0;
  for (; length < text.size() && (is_in_name(text[length]) || (text[length] == '.' && text[0] == 'e')); ++length) {
    run = is_alphanumeric(text[length]) ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  return longest >= shortest_run ? length : 0;
}

std::string variable_for(std::string_view name) {
  std::string variable = uppercase(name.substr(std::min(name.find_first_not_of("-0123456789"), name.size())));
  std::replace_if(
      variable.begin(), variable.end(), [](char c) { return !is_alphanumeric(c); }, '_');
  return variable.empty() ? "SECRET" : variable;
}

// The value after a name that ends at `at`, as in NAME=VALUE, "name": "value" or --name VALUE.
std::optional<Secrets::Span> value_after(std::string_view text, size_t at, bool is_flag) {
  const auto skip = [&](std::string_view characters) {
    at = std::min(text.find_first_not_of(characters, at), text.size());
  };
  const size_t name_end = at;
  skip("\"'");
  skip(" ");
  const bool is_assigned = at < text.size() && (text[at] == '=' || text[at] == ':');
  if (!is_assigned && !(is_flag && at > name_end && !text.substr(at).starts_with('-'))) return std::nullopt;
  if (is_assigned) ++at;
  skip(" ");
  const char quote = at < text.size() && (text[at] == '"' || text[at] == '\'') ? text[at++] : '\0';
  for (const std::string_view scheme : {"Bearer ", "Basic ", "token "}) {
    if (lowercase(text.substr(at, scheme.size())) == lowercase(scheme)) at += scheme.size();
  }
  constexpr size_t longest_value = 4096;
  const std::string_view rest = text.substr(at, longest_value);
  const size_t length = rest.find_first_of(quote != '\0' ? std::string{quote, '\n'} : " \t\r\n\"'&;,");
  return Secrets::Span{at, at + std::min(length, rest.size())};
}

// The password of scheme://user:password@host, or the token of scheme://token@host, where "://" ends at `at`.
std::optional<Secrets::Span> password_after(std::string_view text, size_t at) {
  const std::string_view authority = text.substr(at, text.find_first_of("/ \t\r\n\"'", at) - at);
  const size_t host = authority.rfind('@');
  const size_t colon = authority.find(':');
  if (host != npos && colon > host && looks_random(authority.substr(0, host)))
    return Secrets::Span{at, at + host, "TOKEN"};
  if (host == npos || colon + 1 >= host || colon == npos || contains("$<", authority.substr(colon + 1, 1)))
    return std::nullopt;
  return Secrets::Span{at + colon + 1, at + host, "PASSWORD"};
}

template <class Mask>
std::string replaced(std::string_view text, const std::vector<Secrets::Span>& spans, const Mask& mask) {
  std::string result;
  size_t at = 0;
  for (const Secrets::Span& span : spans) {
    result.append(text.substr(at, span.begin - at)).append(mask(text.substr(span.begin, span.end - span.begin)));
    at = span.end;
  }
  return result.append(text.substr(at));
}

}  // namespace

bool looks_random(std::string_view value) {
  std::string spaced(value);
  std::replace_if(
      spaced.begin(), spaced.end(), [](char c) { return !is_alphanumeric(c); }, ' ');
  const Strings runs = words(spaced);
  return std::any_of(runs.begin(), runs.end(), [](const std::string& run) {
    const bool is_mixed =
        std::any_of(run.begin(), run.end(), is_digit) && std::any_of(run.begin(), run.end(), is_letter);
    return run.size() >= 20 || (run.size() >= 10 && is_mixed);
  });
}

Secrets::Secrets(Strings names) : names_(std::move(names)) {
  for (const auto& [name, value] : all_environment_variables()) note_variable(name, value);
}

bool Secrets::is_secret(std::string_view name, std::string_view value) const {
  if (value.empty() || value.starts_with("<secret") || value.starts_with("${")) return false;
  if (has(names_, name)) return true;
  const Secrecy secrecy = secrecy_of(name);
  if (secrecy == Secrecy::none || has({"0", "1", "true", "false", "none", "null"}, lowercase(value))) return false;
  // A placeholder, a shell's variable or the name of a file only tells where the secret is.
  const bool is_reference = (value.starts_with('{') && value.ends_with('}')) ||
                            (value.starts_with('$') && uppercase(value) == value) ||
                            (contains(value, "/") && (name == "PWD" || path_exists(std::string(value))));
  if (is_reference) return false;
  if (secrecy == Secrecy::if_it_looks_random) return looks_random(value);
  constexpr size_t longest_count = 9;  // digits
  return secrecy == Secrecy::always || value.size() > (parse_number(value) ? longest_count : shortest_sought - 1);
}

void Secrets::add(std::string_view value, const std::string& variable) {
  known_.emplace(value, variable);
  // A program may print only some lines of it, or escape its quotes.
  std::string lines(value);
  std::replace_if(
      lines.begin(), lines.end(),
      [](char c) {
        return contains("\r\"'\\", {&c, 1});
      },
      '\n');
  for (const std::string& piece : split(lines, '\n')) {
    if (piece.size() >= (contains(value, "\n") ? shortest_anywhere : shortest_sought)) known_.emplace(piece, variable);
  }
}

void Secrets::note_variable(const std::string& name, const std::string& value) {
  if (is_secret(name, value)) add(value, variable_for(name));
  for (const Span& span : find_by_form(value)) {
    const bool is_whole = span.end - span.begin == value.size();
    add(std::string_view(value).substr(span.begin, span.end - span.begin), is_whole ? name : span.variable);
  }
}

void Secrets::note_text(std::string_view text) {
  for (const Span& span : find_by_form(text)) add(text.substr(span.begin, span.end - span.begin), span.variable);
}

void Secrets::note_command(const Strings& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    const std::string_view flag = i > 0 && arguments[i - 1].starts_with('-') ? arguments[i - 1] : std::string_view();
    const std::string_view name = word.substr(0, word.find('='));
    const bool is_pair = name != word && std::all_of(name.begin(), name.end(), is_in_name);
    if (is_pair && is_secret(name, word.substr(name.size() + 1))) add(word.substr(name.size() + 1), variable_for(name));
    if (!contains(flag, "=") && !word.starts_with("--") && is_secret(flag, word)) add(word, variable_for(flag));
    // As curl takes them.
    if ((flag == "-u" || flag == "--user") && word.find(':') < word.size() - 1 && !is_digit(word.front()))
      add(word.substr(word.find(':') + 1), "PASSWORD");
    note_text(word);
  }
}

std::vector<Secrets::Span> Secrets::find_by_form(std::string_view text) const {
  constexpr size_t longest_name = 80;
  std::vector<Span> spans;
  for (size_t at = 0; at < text.size();) {
    size_t end = at;
    while (end < text.size() && is_in_name(text[end])) ++end;
    const std::string_view word = text.substr(at, end - at);
    std::optional<Span> span;
    if (word.empty()) {
      if (text.substr(at).starts_with("://")) span = password_after(text, at + 3);
    } else if (const size_t length = token_length(text.substr(at)); length > 0) {
      span = Span{at, at + length, "TOKEN"};
    } else if (word.size() <= longest_name && !is_digit(word[0]) && !text.substr(0, at).ends_with("${")) {
      const bool is_scheme = word == "Bearer";
      span = value_after(text, end, word.starts_with('-') || is_scheme);
      // As in "unexpected token: EOF".
      const bool is_prose = lowercase(word) == "token" && text.substr(end).starts_with(':');
      if (span && !is_secret(is_scheme || is_prose ? "key" : word, text.substr(span->begin, span->end - span->begin)))
        span.reset();
      if (span) span->variable = variable_for(word);
    }
    if (span) spans.push_back(*span);
    at = span ? span->end : std::max(end, at + 1);
  }
  return spans;
}

std::vector<Secrets::Span> Secrets::find(std::string_view text) const {
  const bool is_binary = text.find('\0') != npos;
  std::vector<Span> spans;
  for (const auto& [value, variable] : known_) {
    if (value == text) return {{0, text.size(), variable}};
    if (value.size() < (is_binary ? shortest_anywhere : shortest_sought)) continue;
    for (size_t at = text.find(value); at != npos; at = text.find(value, at + value.size())) {
      const size_t end = at + value.size();
      const bool is_word =
          (at == 0 || !is_alphanumeric(text[at - 1])) && (end == text.size() || !is_alphanumeric(text[end]));
      if (is_word || value.size() >= shortest_anywhere) spans.push_back({at, end, variable});
    }
  }
  if (!is_binary) {
    for (Span& span : find_by_form(text)) spans.push_back(std::move(span));
  }
  std::stable_sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) { return a.begin < b.begin; });
  std::vector<Span> apart;
  for (Span& span : spans) {
    if (apart.empty() || span.begin >= apart.back().end) {
      apart.push_back(std::move(span));
    } else {
      apart.back().end = std::max(apart.back().end, span.end);
    }
  }
  return apart;
}

std::string Secrets::masked(std::string_view text) const {
  return replaced(text, find(text), [](std::string_view) { return secret_mask; });
}

std::string Secrets::masked_distinctly(std::string_view bytes) const {
  return replaced(bytes, find(bytes), [this](std::string_view value) {
    // A known one is the same in every run, and a short digest could be tried against guesses.
    if (known_.contains(std::string(value))) return std::string(secret_mask);
    return "<secret" + short_digest(value).substr(12) + ">";
  });
}

}  // namespace rigfit
