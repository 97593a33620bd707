#include "base/file_format.hpp"

#include <array>

#include "base/text.hpp"

namespace rigfit {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  const char* format;
};

constexpr std::array signatures = {Signature{"\x93NUMPY", "a NumPy .npy file"},
                                   Signature{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Excel .xls workbook"},
                                   Signature{"PAR1\x15", "a Parquet file"},
                                   Signature{"ARROW1", "an Arrow or Feather file"},
                                   Signature{"\x89HDF\r\n", "an HDF5 file"},
                                   Signature{"CDF\x01\0"sv, "a NetCDF file"},
                                   Signature{"CDF\x02\0"sv, "a NetCDF file"},
                                   Signature{"MATLAB ", "a MATLAB file"},
                                   Signature{"GGUF", "a GGUF file"},
                                   Signature{"SQLite format 3", "an SQLite database"},
                                   Signature{"\x89PNG\r\n", "a PNG image"},
                                   Signature{"\x1f\x8b\x08\0"sv, "compressed with gzip"},
                                   Signature{"\x1f\x8b\x08\x08", "compressed with gzip"},
                                   Signature{"\xfd\x37zXZ", "compressed with xz"},
                                   Signature{"\x28\xb5\x2f\xfd", "compressed with Zstandard"}};

// The names of the first members tell what wrote it.
std::string zip_format(std::string_view start) {
  if (contains(start, "data.pkl")) return "a PyTorch checkpoint";
  if (contains(start, ".npy")) return "an .npz archive";
  if (contains(start, "xl/")) return "an Excel workbook";
  return "a zip archive";
}

bool is_pickle(std::string_view start) {
  // Protocols 0 and 1 have no signature, so these are the starts of an array, a list and a dictionary.
  for (const std::string_view old : {"cnumpy"sv, "(lp0\n"sv, "(dp0\n"sv, "]q\0("sv, "}q\0("sv, "}q\0X"sv}) {
    if (start.starts_with(old)) return true;
  }
  if (start.size() < 16 || start[0] != '\x80' || start[1] < 2 || start[1] > 5) return false;
  // From protocol 4, a frame of less than 4 GiB comes first.
  if (start[2] == '\x95' && start.substr(7, 4) == "\0\0\0\0"sv) return true;
  const std::string_view first = start.substr(2);
  return first.starts_with("\x8a\x0a\x6c\xfc") ||  // PyTorch before 1.6
         first.starts_with("]q\0"sv) || first.starts_with("}q\0"sv) || contains(first.substr(0, 256), "numpy") ||
         contains(first.substr(0, 256), "pandas");
}

}  // namespace

std::optional<std::string> binary_format_of(std::string_view start) {
  constexpr size_t max_searched = 65536;  // the telling names come early, and the file may be gigabytes
  for (const Signature& signature : signatures) {
    if (start.starts_with(signature.bytes)) return signature.format;
  }
  if (start.starts_with("PK\x03\x04") || start.starts_with("PK\x05\x06"))
    return zip_format(start.substr(0, max_searched));
  if (start.size() < 10) return std::nullopt;
  if (start.starts_with("BZh") && start.substr(4, 6) == "1AY&SY") return "compressed with bzip2";
  // Its header's length in 64 bits, then JSON.
  if (start.substr(4, 6) == "\0\0\0\0{\""sv && contains(start.substr(0, max_searched), "\":"))
    return "a safetensors file";
  if (is_pickle(start)) return "a Python pickle";
  return std::nullopt;
}

}  // namespace rigfit
