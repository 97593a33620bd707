#pragma once

#include <string_view>

#include "base/numbers.hpp"

namespace rigfit {

inline constexpr size_t max_npy_header_bytes = 65536;

// The start of a NumPy file, of format version 1 to 3.
struct NpyHeader {
  std::string dtype;           // without its byte order: "f4"
  std::optional<Number> type;  // unless it is opaque, as bfloat16 and float8 are
  int64_t element_bytes = 0;
  bool is_big_endian = false;
  int64_t count = 0;
  int64_t data_offset = 0;
  std::vector<int64_t> shape;
  bool is_complex = false;  // `type` and `count` are then of its parts
  bool is_in_fortran_order = false;
};

// Throws InputError on anything but a plain array in C order.
NpyHeader parse_npy_header(std::string_view start);
// The same, but it also takes complex numbers and Fortran order.
NpyHeader parse_any_npy_header(std::string_view start);

}  // namespace rigfit
