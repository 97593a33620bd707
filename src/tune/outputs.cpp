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
  Strings words;                               // with "#" for each number
  std::vector<std::string_view> after_commas;  // digits that may be decimals
};

// The start of a hash such as 12345678abc, whose digits get no tolerance.
bool is_hash(std::string_view text, size_t number_length) {
  constexpr size_t shortest = 7;
  const size_t length = std::min(text.find_first_not_of("0123456789abcdefABCDEF"), text.size());
  return length >= shortest && length > number_length + 1 && (length == text.size() || !is_letter(text[length]));
}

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
    if (is_in_word || error == std::errc::invalid_argument || is_word ||
        is_hash(text.substr(at), static_cast<size_t>(end - &text[at]))) {
      rest += text[at];  // the 32 of fp32 too
      continue;
    }
    parts.numbers.push_back(error == std::errc{} ? number : std::strtod(std::string(begin, end).c_str(), nullptr));
    if (at > 1 && text[at - 1] == ',' && is_digit(text[at - 2]))
      parts.after_commas.push_back(text.substr(at, text.find_first_not_of("0123456789", at) - at));
    rest += " # ";
    at = static_cast<size_t>(end - text.data()) - 1;
  }
  parts.words = words(rest);
  return parts;
}

// A comma parts two numbers, but if it is a decimal comma, 0,05 is not 0,5.
Difference compare_decimals(const NumbersAndWords& own, const NumbersAndWords& right) {
  const auto has_leading_zero = [](std::string_view digits) { return digits.size() > 1 && digits.front() == '0'; };
  for (size_t i = 0; i < std::min(own.after_commas.size(), right.after_commas.size()); ++i) {
    const std::string_view digits = own.after_commas[i];
    const std::string_view right_digits = right.after_commas[i];
    if (digits.size() != right_digits.size() && (has_leading_zero(digits) || has_leading_zero(right_digits)))
      return formatted("it has ',{:.40}' where the baseline has ',{:.40}'", digits, right_digits);
  }
  return std::nullopt;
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
    if (std::isnan(right)) return formatted("the baseline's number {} is NaN, which nothing equals", i + 1);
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

Difference compare_arrays(std::string_view found, std::string_view expected, Number type, bool is_big_endian,
                          const Closeness& closeness) {
  if (auto difference =
          compare_all(elements_of(found, type, is_big_endian), elements_of(expected, type, is_big_endian), closeness))
    return difference;
  // A double holds only 53 of an integer's 64 bits.
  const auto& tolerance = closeness.tolerance;
  if (!is_integer(type) || !tolerance || tolerance->rtol > 0 || tolerance->atol >= 1 || found == expected)
    return std::nullopt;
  const auto same_bytes =
      std::mismatch(found.begin(), found.end(), expected.begin(), expected.end()).first - found.begin();
  return formatted("number {} differs from the baseline's", same_bytes / (bits_of(type) / 8) + 1);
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
  if (own.is_big_endian != right.is_big_endian)
    return compare_all(numbers, elements_of(expected.substr(right.data_offset), *type, right.is_big_endian), closeness);
  return compare_arrays(found.substr(own.data_offset), expected.substr(right.data_offset), *type, own.is_big_endian,
                        closeness);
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
  if (own.words == right.words) return compare_decimals(own, right);
  const auto [word, right_word] =
      std::mismatch(own.words.begin(), own.words.end(), right.words.begin(), right.words.end());
  return formatted("it has '{:.40}' where the baseline has '{:.40}'; 'ignore' leaves out what may differ",
                   word != own.words.end() ? *word : "", right_word != right.words.end() ? *right_word : "");
}

Difference compare_files(std::string_view found, std::string_view expected, std::optional<Number> type,
                         const Closeness& closeness) {
  if (expected.starts_with("\x93NUMPY")) return compare_npy(found, expected, type, closeness);
  if (type) return compare_arrays(found, expected, *type, false, closeness);
  if (expected.find('\0') != std::string_view::npos) return "it is binary, so the gate needs a file_type";
  return compare_numbers(found, expected, closeness);
}

}  // namespace rigfit::tune
