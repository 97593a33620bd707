#include "tune/outputs.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/format.hpp"
#include "base/npy.hpp"

namespace rigfit::tune {
namespace {

using Difference = std::optional<std::string>;

struct NumbersAndWords {
  std::vector<double> numbers;
  Strings words;  // with "#" for each number
};

NumbersAndWords numbers_and_words_in(std::string_view text) {
  NumbersAndWords parts;
  std::string rest;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_in_word = at > 0 && (is_letter(text[at - 1]) || is_digit(text[at - 1]) || text[at - 1] == '_');
    const char* begin = &text[at] + (text[at] == '+' ? 1 : 0);
    double number = 0;
    const auto [end, error] = std::from_chars(begin, text.data() + text.size(), number);
    const bool is_word =
        !std::isfinite(number) && end != text.data() + text.size() && is_letter(*end);  // "info", "nano"
    if (is_in_word || error == std::errc::invalid_argument || is_word) {
      rest += text[at];  // the 32 of fp32 too
      continue;
    }
    parts.numbers.push_back(error == std::errc{} ? number : std::strtod(std::string(begin, end).c_str(), nullptr));
    rest += " # ";
    at = static_cast<size_t>(end - text.data()) - 1;
  }
  parts.words = words(rest);
  return parts;
}

// Read one at a time, since as doubles a file of bytes would take eight times its size.
struct Elements {
  size_t count;
  std::function<double(size_t)> at;
};

Elements elements_of(const std::vector<double>& numbers) {
  return {numbers.size(), [&numbers](size_t i) { return numbers[i]; }};
}

Elements elements_of(std::string_view bytes, Number type, bool is_big_endian = false) {
  const auto width = static_cast<size_t>(bits_of(type) / 8);
  return {bytes.size() / width, [=](size_t i) {
            uint64_t bits = 0;
            for (size_t byte = 0; byte < width; ++byte)
              bits =
                  bits << 8 | static_cast<unsigned char>(bytes[i * width + (is_big_endian ? byte : width - 1 - byte)]);
            return decode_number(type, bits);
          }};
}

Difference compare_each(const Elements& found, const Elements& expected, const Closeness& closeness) {
  for (size_t i = 0; i < found.count; ++i) {
    const double own = found.at(i);
    const double right = expected.at(i);
    const auto& tolerance = closeness.tolerance;
    bool is_close = own == right;  // as masked logits must be
    if (std::isfinite(own) && std::isfinite(right))
      is_close = !tolerance || std::abs(own - right) <= tolerance->atol + tolerance->rtol * std::abs(right);
    if (!is_close) return formatted("number {} is {}, and the baseline's is {}", i + 1, own, right);
  }
  return std::nullopt;
}

// Of the finite elements. Scaled by the largest, or the squares could overflow or vanish.
double cosine_between(const Elements& a, const Elements& b) {
  double largest_a = 0;
  double largest_b = 0;
  for (size_t i = 0; i < a.count; ++i) {
    if (!std::isfinite(a.at(i))) continue;
    largest_a = std::max(largest_a, std::abs(a.at(i)));
    largest_b = std::max(largest_b, std::abs(b.at(i)));
  }
  if (largest_a == 0 || largest_b == 0) return largest_a == largest_b ? 1 : 0;
  double product = 0;
  double squares_a = 0;
  double squares_b = 0;
  for (size_t i = 0; i < a.count; ++i) {
    const double x = a.at(i) / largest_a;
    const double y = b.at(i) / largest_b;
    if (!std::isfinite(x)) continue;
    product += x * y;
    squares_a += x * x;
    squares_b += y * y;
  }
  return product / std::sqrt(squares_a * squares_b);
}

Difference compare_all(const Elements& found, const Elements& expected, const Closeness& closeness) {
  if (expected.count == 0) return "the baseline has no number to compare with";
  if (found.count != expected.count)
    return formatted("it has {} numbers, and the baseline {}", found.count, expected.count);
  if (auto difference = compare_each(found, expected, closeness)) return difference;
  if (!closeness.min_cosine) return std::nullopt;
  const double cosine = cosine_between(found, expected);
  if (cosine >= *closeness.min_cosine) return std::nullopt;
  return formatted("its cosine with the baseline's is {:.6g}, below {}", cosine, *closeness.min_cosine);
}

Difference compare_npy(std::string_view found, std::string_view expected, std::optional<Number> opaque_type,
                       const Closeness& closeness) try {
  const NpyHeader right = parse_any_npy_header(expected);
  const NpyHeader own = parse_any_npy_header(found);
  const auto layout = [](const NpyHeader& header) {
    return std::tie(header.dtype, header.shape, header.is_complex, header.is_in_fortran_order);
  };
  if (layout(own) != layout(right)) return "its .npy type, shape or order differs from the baseline's";
  const auto type = right.type ? right.type : opaque_type;
  if (!type || bits_of(*type) != 8 * right.element_bytes)
    return formatted("NumPy does not name its type of {} bytes, so the gate needs a file_type", right.element_bytes);
  const Elements numbers = elements_of(found.substr(own.data_offset), *type, own.is_big_endian);
  if (numbers.count != static_cast<size_t>(own.count))
    return formatted("it holds {} of the {} numbers of its shape", numbers.count, own.count);
  return compare_all(numbers, elements_of(expected.substr(right.data_offset), *type, right.is_big_endian), closeness);
} catch (const InputError& error) {
  return error.cause();
}

}  // namespace

std::string stream_of(const Execution& run, Stream stream) {
  return stream == Stream::out ? run.out : stream == Stream::err ? run.err : run.out + "\n" + run.err;
}

std::optional<std::string> compare_exactly(std::string_view found, std::string_view expected) {
  if (found == expected) return std::nullopt;
  const auto same_until = std::mismatch(found.begin(), found.end(), expected.begin(), expected.end()).first;
  return formatted("it differs from the baseline's in line {}", 1 + std::count(found.begin(), same_until, '\n'));
}

Difference compare_numbers(std::string_view found, std::string_view expected, const Closeness& closeness) {
  const NumbersAndWords own = numbers_and_words_in(found);
  const NumbersAndWords right = numbers_and_words_in(expected);
  if (auto difference = compare_all(elements_of(own.numbers), elements_of(right.numbers), closeness)) return difference;
  if (own.words == right.words) return std::nullopt;
  const auto [word, right_word] =
      std::mismatch(own.words.begin(), own.words.end(), right.words.begin(), right.words.end());
  return formatted("it has '{:.40}' where the baseline has '{:.40}'; 'ignore' leaves out what may differ",
                   word != own.words.end() ? *word : "", right_word != right.words.end() ? *right_word : "");
}

Difference compare_files(std::string_view found, std::string_view expected, std::optional<Number> type,
                         const Closeness& closeness) {
  if (expected.starts_with("\x93NUMPY")) return compare_npy(found, expected, type, closeness);
  if (type) return compare_all(elements_of(found, *type), elements_of(expected, *type), closeness);
  if (expected.find('\0') != std::string_view::npos) return "it is binary, so the gate needs a file_type";
  return compare_numbers(found, expected, closeness);
}

}  // namespace rigfit::tune
