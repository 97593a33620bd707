#include "base/npy.hpp"

#include <map>

#include "base/error.hpp"
#include "base/format.hpp"

namespace rigfit {
namespace {

constexpr int64_t max_elements = int64_t{1} << 48;

[[noreturn]] void refuse(const std::string& cause) { throw InputError(0, cause); }

// What follows a key of the header's Python dictionary.
std::string_view after_key(std::string_view header, const std::string& key) {
  const size_t colon = header.find(':', std::min(header.find("'" + key + "'"), header.find('"' + key + '"')));
  if (colon == std::string_view::npos) refuse(formatted("its .npy header has no '{}'", key));
  return trim(header.substr(colon + 1));
}

void read_type(std::string_view text, NpyHeader& header) {
  static const std::map<std::string, Number> types = {
      {"f8", Number::fp64},   {"f4", Number::fp32},   {"f2", Number::fp16},  {"i8", Number::int64},
      {"i4", Number::int32},  {"i2", Number::int16},  {"i1", Number::int8},  {"u8", Number::uint64},
      {"u4", Number::uint32}, {"u2", Number::uint16}, {"u1", Number::uint8}, {"b1", Number::uint8}};
  if (text.size() > 4 && text[4] == text[0] && contains("<>|=", text.substr(1, 1))) header.dtype = text.substr(2, 2);
  for (const auto& [complex, part] : {std::pair{"c8", "f4"}, {"c16", "f8"}}) {
    if (text.size() < 2 || !text.substr(2).starts_with(complex + std::string(1, text[0]))) continue;
    header.dtype = part;
    header.is_complex = true;
  }
  if (types.contains(header.dtype)) header.type = types.at(header.dtype);
  if (!header.type && !has({"V1", "V2", "f1"}, header.dtype))
    refuse(formatted("it holds no plain numbers: its dtype is {:.24}", text.substr(0, text.find(", '"))));
  header.element_bytes = header.dtype[1] - '0';
  header.is_big_endian = text[1] == '>';
}

}  // namespace

NpyHeader parse_any_npy_header(std::string_view start) {
  if (start.starts_with("PK")) refuse("it is an .npz archive; save the one array with numpy.save");
  if (!start.starts_with("\x93NUMPY")) refuse("it is not a .npy file");
  if (start.size() < 12) refuse("it is cut short inside its header");
  if (start[6] < 1 || start[6] > 3) refuse(formatted("its .npy version, {}, is unknown", int{start[6]}));
  const size_t text_start = start[6] == 1 ? 10 : 12;
  size_t length = 0;
  for (size_t at = text_start; at-- > 8;) length = length << 8 | static_cast<unsigned char>(start[at]);
  if (text_start + length > max_npy_header_bytes) refuse("its header is over 64 KiB");
  if (text_start + length > start.size()) refuse("it is cut short inside its header");
  const std::string_view text = start.substr(text_start, length);

  NpyHeader header{.count = 1, .data_offset = static_cast<int64_t>(text_start + length)};
  read_type(after_key(text, "descr"), header);
  const std::string_view shape = after_key(text, "shape");
  if (!shape.starts_with('(') || !contains(shape, ")")) refuse("its shape is no tuple");
  int long_sides = 0;
  for (const std::string& side : split(shape.substr(1, shape.find(')') - 1), ',')) {
    if (trim(side).empty()) continue;
    const int64_t size = parse_integer(side.substr(0, side.find('L'))).value_or(-1);
    if (size < 0 || (size > 0 && header.count > max_elements / size))
      refuse(formatted("its shape has the side '{:.24}'", trim(side)));
    header.count *= size;
    header.shape.push_back(size);
    long_sides += size > 1 ? 1 : 0;
  }
  header.is_in_fortran_order = long_sides > 1 && after_key(text, "fortran_order").starts_with("True");
  if (header.is_complex) header.count *= 2;
  return header;
}

NpyHeader parse_npy_header(std::string_view start) {
  NpyHeader header = parse_any_npy_header(start);
  if (header.is_complex) refuse("it holds no plain numbers: its dtype is complex");
  if (header.is_in_fortran_order) refuse("it is in Fortran order; save numpy.ascontiguousarray of it");
  return header;
}

}  // namespace rigfit
