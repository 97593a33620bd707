#include "tune/kernel/array_file.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "base/file_format.hpp"
#include "base/format.hpp"
#include "base/npy.hpp"
#include "platform/files.hpp"

namespace rigfit::tune {
namespace {

// NumPy has no such types, so their files may hold the bits, or float32 to be rounded.
bool is_foreign_to_numpy(Number type) { return type >= Number::bf16 && !is_integer(type); }

// As numpy.savetxt, ndarray.tofile with a separator, a CSV writer or json.dump leave them.
bool is_numbers_as_text(std::string text) {
  const bool ends_a_line = text.ends_with('\n');
  std::replace_if(
      text.begin(), text.end(),
      [](char c) {
        return contains(",;[]()\"", {&c, 1});
      },
      ' ');
  int numbers = 0;
  int others = 0;
  bool is_first = true;
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with('#')) continue;
    for (const std::string& word : words(line)) {
      if (parse_number(word)) {
        ++numbers;
      } else if (!is_first) {  // the first line may be a header
        ++others;
      }
    }
    is_first = false;
  }
  return numbers > others && (numbers > 1 || ends_a_line);
}

void refuse_unless_raw(const std::string& start, int64_t width) {
  constexpr const char* fix = "save the one array with numpy.save";
  if (const auto format = binary_format_of(start))
    throw InputError(0, formatted("it is {}, not raw elements; {}", *format, fix));
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' ' && !contains("\t\r\n", {&c, 1}); };
  if (std::any_of(start.begin(), start.end(), is_control)) return;
  // Text may be just what a kernel of bytes is for. Wider elements can spell a few characters by chance, but not lines.
  const bool is_ascii = std::all_of(start.begin(), start.end(), [](char c) { return (c & 0x80) == 0; });
  const bool is_prose = width > 1 && start.size() >= 64 && contains(start, "\n") && contains(start, " ") && is_ascii;
  if (is_prose || is_numbers_as_text(start))
    throw InputError(0, formatted("it is text, as numpy.savetxt writes, not raw elements; {}", fix));
}

NpyHeader layout_of(const std::string& path, Number type) {
  const auto status = file_status(path);
  if (!status || !status->is_regular) throw InputError(0, status ? "it is not a file" : "there is no such file");
  const int64_t width = bits_of(type) / 8;
  const std::string start = read_start(path, max_npy_header_bytes);
  if (!lowercase(path).ends_with(".npy") && !start.starts_with("\x93NUMPY")) {
    refuse_unless_raw(start, width);
    if (status->bytes % width != 0)
      throw InputError(0, formatted("its {} bytes are no whole number of {}", status->bytes, short_name(type)));
    return {.type = type, .element_bytes = width, .count = status->bytes / width};
  }
  NpyHeader header = parse_npy_header(start);
  if (is_foreign_to_numpy(type) && header.element_bytes == width && (!header.type || is_unsigned(*header.type)))
    header.type = type;
  if (header.type != type && !(is_foreign_to_numpy(type) && header.type == Number::fp32))
    throw InputError(0, formatted("it holds {}, but the argument is {}",
                                  header.type ? short_name(*header.type) : header.dtype, short_name(type)));
  const int64_t held = status->bytes - header.data_offset;
  if (const int64_t needed = header.count * header.element_bytes; held != needed)
    throw InputError(0, formatted("it is {}: its shape needs {} bytes of data, and it has {}",
                                  held < needed ? "truncated" : "too long", needed, held));
  return header;
}

}  // namespace

int64_t array_file_count(const std::string& path, Number type) {
  return in_file(path, [&] { return layout_of(path, type).count; });
}

std::vector<std::byte> read_array_file(const std::string& path, Number type) {
  const NpyHeader header = in_file(path, [&] { return layout_of(path, type); });
  std::vector<std::byte> bytes;
  bytes.reserve(static_cast<size_t>(header.data_offset + header.count * header.element_bytes));
  read_in_blocks(path, [&](std::string_view block) {
    const auto more = std::as_bytes(std::span(block));
    bytes.insert(bytes.end(), more.begin(), more.end());
  });
  if (std::ssize(bytes) != header.data_offset + header.count * header.element_bytes)
    throw InputError(0, "it changed while it was read", path);
  bytes.erase(bytes.begin(), bytes.begin() + header.data_offset);
  for (auto at = bytes.begin(); header.is_big_endian && at != bytes.end(); at += header.element_bytes)
    std::reverse(at, at + header.element_bytes);
  if (header.type == type) return bytes;
  std::vector<double> numbers(static_cast<size_t>(header.count));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = number_at(*header.type, bytes, i);
  return pack_numbers(type, numbers);
}

std::string short_name(Number type) {
  const std::string bits = std::to_string(bits_of(type));
  if (is_integer(type)) return (is_unsigned(type) ? "u" : "i") + bits;
  return type == Number::fp64 || type == Number::fp32 || type == Number::fp16 ? "f" + bits : name_of(type);
}

Number type_named(const std::string& name, int line) {
  if (has({"f8", "e4m3", "fp8_e4m3", "f8e4m3"}, name)) return Number::fp8;
  if (has({"e5m2", "f8e5m2"}, name)) return Number::fp8_e5m2;
  Strings known;
  for (const std::string& long_name : all_names<Number>()) {
    const Number type = parse_enum<Number>(long_name).value();
    if (bits_of(type) < 8 || type == Number::tf32) continue;
    if (name == long_name || name == known.emplace_back(short_name(type))) return type;
  }
  throw InputError(line, unknown_name("type", name, known));
}

double usual_rtol(Number type) {
  if (is_integer(type)) return 0;
  return type == Number::fp64   ? 1e-12
         : type == Number::fp32 ? 1e-5
         : type == Number::fp16 ? 2e-3
         : type == Number::bf16 ? 2e-2
                                : 0.25;
}

}  // namespace rigfit::tune
