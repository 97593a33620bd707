#include "base/json.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json_outline.hpp"
#include "base/text.hpp"

namespace rigfit {
namespace {

using Json = nlohmann::ordered_json;

// The parser tells no positions, so its input iterator notes how far it has read.
struct TrackedInput {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  TrackedInput& operator++() {
    *last_read = at++;
    return *this;
  }
  bool operator==(const TrackedInput& other) const { return at == other.at; }

  const char* at;
  const char** last_read;
};

class TreeBuilder {
 public:
  explicit TreeBuilder(std::string_view text, std::string_view format = "JSON")
      : text_(text), format_(format), last_read_(text.data()), counted_(text.data()), line_(format == "JSON" ? 1 : 0) {}

  // Makes the tree an outline. A search for the keys is much quicker than the parser, so it tells where to stop.
  void keep_only(const Strings& keys) {
    kept_keys_ = &keys;
    if (text_.size() <= small_document_bytes) return;
    stop_ = text_.data();
    for (const std::string& key : keys) {
      const std::string spelling = format_ == "JSON" ? formatted("\"{}\"", key) : key;
      const std::boyer_moore_horspool_searcher backwards(spelling.rbegin(), spelling.rend());
      stop_ = std::max(stop_, text_.data() + (text_.rend() - std::search(text_.rbegin(), text_.rend(), backwards)));
    }
  }

  Value read(Json::input_format_t format) {
    const char* const end = text_.data() + text_.size();
    Json::sax_parse(TrackedInput{text_.data(), &last_read_}, TrackedInput{end, &last_read_}, this, format,
                    /*strict=*/true, /*ignore_comments=*/true);
    return std::move(root_);
  }

  bool null() { return add({}); }
  bool boolean(bool flag) { return add(flag); }
  bool number_integer(int64_t number) { return add(number); }
  bool number_unsigned(uint64_t number) {
    return number > std::numeric_limits<int64_t>::max() ? add(static_cast<double>(number)) : add(number);
  }
  bool number_float(double number, const std::string& /*spelling*/) { return add(number); }
  bool string(std::string& text) {
    check_encoding(text);
    return add(std::move(text));
  }
  bool binary(Json::binary_t& /*bytes*/) const {
    if (format_ == "CBOR") throw InputError(0, "a record holds no byte strings");
    return false;
  }
  bool key(std::string& name) {
    check_encoding(name);
    key_ = std::move(name);
    return true;
  }
  bool start_object(size_t /*size*/) { return open(Value::Object{}); }
  bool start_array(size_t /*size*/) { return open(Value::Array{}); }
  bool end_object() {
    if (open_.back() != nullptr) refuse_repeated_keys(open_.back()->members());
    return end_array();
  }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool parse_error(size_t /*offset*/, const std::string& /*token*/, const std::exception& error) {
    const std::string_view message = error.what();  // "[id] parse error at line L, column C: cause"
    const size_t colon = message.find(": ");
    const size_t cause = (colon != std::string_view::npos ? colon : message.find("] ")) + 2;
    throw InputError(line(), formatted("not valid {}: {}", format_, message.substr(cause, 200)));
  }

 private:
  static void refuse_repeated_keys(const Value::Object& members) {
    std::vector<const Value::Member*> sorted;
    sorted.reserve(members.size());
    for (const Value::Member& member : members) sorted.push_back(&member);
    std::stable_sort(sorted.begin(), sorted.end(), [](const auto* a, const auto* b) { return a->key < b->key; });
    for (size_t i = 1; i < sorted.size(); ++i) {
      if (sorted[i]->key != sorted[i - 1]->key) continue;
      throw InputError(sorted[i]->value.line(), formatted("'{}' is given twice", sorted[i]->key));
    }
  }

  // The library checks only JSON's.
  void check_encoding(const std::string& text) const {
    if (format_ == "CBOR" && !is_valid_utf8(text))
      throw InputError(0, formatted("the text '{}' is not valid UTF-8", printable(text.substr(0, 100))));
  }

  int line() {
    if (line_ == 0) return 0;  // a binary format
    line_ += static_cast<int>(std::count(counted_, last_read_, '\n'));
    counted_ = last_read_;
    return line_;
  }

  [[nodiscard]] bool is_left_out() const {
    if (kept_keys_ == nullptr || open_.empty()) return false;
    const Value* parent = open_.back();
    if (open_.size() > 2 || parent == nullptr || parent->is_array() || !has(*kept_keys_, key_)) return true;
    return std::any_of(parent->members().begin(), parent->members().end(),
                       [&](const Value::Member& member) { return member.key == key_; });
  }

  [[nodiscard]] bool goes_on() const { return stop_ == nullptr || (last_read_ < stop_ && root_.is_object()); }

  Value* place(Value value) {
    if (is_left_out()) return nullptr;
    value.set_line(line());
    if (open_.empty()) return &(root_ = std::move(value));
    if (open_.back()->is_array()) return &open_.back()->items().emplace_back(std::move(value));
    return &open_.back()->members().emplace_back(Value::Member{std::move(key_), std::move(value)}).value;
  }

  bool add(Value value) {
    place(std::move(value));
    return goes_on();
  }

  bool open(Value container) {
    if (open_.size() == max_nesting) throw InputError(line(), formatted("nested more than {} deep", max_nesting));
    open_.push_back(place(std::move(container)));
    return goes_on();
  }

  Value root_;
  std::vector<Value*> open_;  // null where an outline leaves it out
  std::string key_;
  const Strings* kept_keys_ = nullptr;
  const char* stop_ = nullptr;
  std::string_view text_;
  std::string_view format_;
  const char* last_read_;
  const char* counted_;
  int line_;
};

constexpr std::string_view cbor_tag = "\xd9\xd9\xf7";

// The library reads their chunks by recursion, without a limit.
void refuse_chunked_strings(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size();) {
    const auto head = static_cast<unsigned char>(bytes[at++]);
    const bool is_string = head >> 5 == 2 || head >> 5 == 3;
    uint64_t length = head & 31;
    if (is_string && length == 31) throw InputError(0, "rigfit reads no CBOR strings of indefinite length");
    if (length >= 24 && length < 28) {
      const size_t end = std::min(bytes.size(), at + (size_t{1} << (length - 24)));
      for (length = 0; at < end; ++at) length = length << 8 | static_cast<unsigned char>(bytes[at]);
    }
    if (is_string) at += std::min<uint64_t>(length, bytes.size());
  }
}

TreeBuilder cbor_reader(std::string_view bytes) {
  if (bytes.starts_with(cbor_tag)) bytes.remove_prefix(cbor_tag.size());
  refuse_chunked_strings(bytes);
  return TreeBuilder(bytes, "CBOR");
}

// The library writes only the scalars. Its lists and tables allocate as they are destroyed, which would end the
// process when memory has run out.
Json to_scalar(const Value& value) {
  if (value.is_bool()) return value.flag();
  if (value.is_integer()) return value.integer();
  if (value.is_number() && std::isfinite(value.number())) return value.number();  // JSON has no infinity or NaN
  if (value.is_text()) return replace_invalid_utf8(value.text());
  return nullptr;
}

// `margin` is a line break and the indent, or empty to write one line.
void write_json(const Value& value, const std::string& margin, std::string& text) {
  if (!value.is_array() && !value.is_object()) {
    text += value.is_integer() ? std::to_string(value.integer()) : to_scalar(value).dump();
    return;
  }
  const std::string inner = margin.empty() ? "" : margin + "  ";
  const size_t count = value.is_array() ? value.items().size() : value.members().size();
  text += value.is_array() ? '[' : '{';
  for (size_t i = 0; i < count; ++i) {
    text.append(i > 0 ? "," : "").append(inner);
    if (value.is_object()) text.append(to_scalar(value.members()[i].key).dump()).append(margin.empty() ? ":" : ": ");
    write_json(value.is_array() ? value.items()[i] : value.members()[i].value, inner, text);
  }
  if (count > 0) text += margin;
  text += value.is_array() ? ']' : '}';
}

void write_cbor(const Value& value, std::string& bytes) {
  if (!value.is_array() && !value.is_object()) return Json::to_cbor(to_scalar(value), bytes);
  // Its size is written as an unsigned integer is, with its type in the top three bits.
  const size_t head = bytes.size();
  Json::to_cbor(Json(value.is_array() ? value.items().size() : value.members().size()), bytes);
  bytes[head] = static_cast<char>(bytes[head] | (value.is_array() ? 0x80 : 0xa0));
  if (value.is_array()) {
    for (const Value& item : value.items()) write_cbor(item, bytes);
    return;
  }
  for (const Value::Member& member : value.members()) {
    Json::to_cbor(to_scalar(member.key), bytes);
    write_cbor(member.value, bytes);
  }
}

void sort_keys(Value& value) {
  if (value.is_array()) {
    for (Value& item : value.items()) sort_keys(item);
  }
  if (!value.is_object()) return;
  for (Value::Member& member : value.members()) sort_keys(member.value);
  std::sort(value.members().begin(), value.members().end(), [](const auto& a, const auto& b) { return a.key < b.key; });
}

}  // namespace

std::string canonical_json(Value value) {
  sort_keys(value);
  return json_line(value);
}

Value parse_json(std::string_view text) { return TreeBuilder(text).read(Json::input_format_t::json); }

Value outline_of_json(std::string_view text, const Strings& keys) {
  TreeBuilder builder(text);
  builder.keep_only(keys);
  return builder.read(Json::input_format_t::json);
}

bool is_json_file(std::string_view name, std::string_view text) {
  return trim(text).starts_with('{') || lowercase(name).ends_with(".json");
}

bool is_cbor(std::string_view bytes) {
  return bytes.starts_with(cbor_tag) || (!bytes.empty() && (static_cast<unsigned char>(bytes[0]) >> 5) == 5);
}

Value parse_cbor(std::string_view bytes) { return cbor_reader(bytes).read(Json::input_format_t::cbor); }

Value outline_of_cbor(std::string_view bytes, const Strings& keys) {
  TreeBuilder builder = cbor_reader(bytes);
  builder.keep_only(keys);
  return builder.read(Json::input_format_t::cbor);
}

std::string cbor_document(const Value& value) {
  std::string bytes(cbor_tag);
  write_cbor(value, bytes);
  return bytes;
}

Value parse_message_pack(std::string_view bytes) {
  return TreeBuilder(bytes, "MessagePack").read(Json::input_format_t::msgpack);
}

std::string json_line(const Value& value) {
  std::string text;
  write_json(value, "", text);
  return text;
}

std::string json_document(const Value& value) {
  std::string text;
  write_json(value, "\n", text);
  text += '\n';
  return text;
}

}  // namespace rigfit
