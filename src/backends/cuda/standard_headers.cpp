#include "backends/cuda/standard_headers.hpp"

#include "base/format.hpp"

namespace rigfit {
namespace {

// The 64-bit types are `long long`, as in libcu++, so that a kernel may include both.
constexpr const char* stdint_h = R"(
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
#ifndef INT8_MAX
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807LL
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615ULL
#define SIZE_MAX UINT64_MAX
#endif
)";

constexpr const char* limits_h = R"(
#ifndef INT_MAX
#define CHAR_BIT 8
#define SHRT_MAX 32767
#define INT_MAX 2147483647
#define LLONG_MAX 9223372036854775807LL
#define SHRT_MIN (-SHRT_MAX - 1)
#define INT_MIN (-INT_MAX - 1)
#define LLONG_MIN (-LLONG_MAX - 1)
#define USHRT_MAX 65535
#define UINT_MAX 4294967295U
#define ULLONG_MAX 18446744073709551615ULL
#endif
)";

constexpr const char* float_h = R"(
#ifndef FLT_MAX
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_EPSILON 2.22044604925031308085e-16
#endif
)";

constexpr const char* math_h = R"(
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
#ifndef M_PI
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif
)";

constexpr const char* cuda_h = R"(
#include <stdint.h>
typedef struct alignas(64) CUtensorMap_st {
  uint64_t opaque[16];
} CUtensorMap;
)";

struct CHeader {
  const char* stem;
  const char* text;
  const char* names_in_std;  // for its C++ twin
};

}  // namespace

HeaderTexts cuda_standard_headers() {
  const std::vector<CHeader> c_headers = {
      {"stdint", stdint_h,
       "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t size_t"},
      {"limits", limits_h, ""},
      {"float", float_h, ""},
      {"math", math_h,
       "abs fabs fmin fmax fma fmod sqrt exp exp2 expm1 log log2 log1p pow sin cos tan tanh atan2 erf floor ceil round "
       "trunc copysign isnan isinf isfinite"},
      {"stddef", "", "size_t ptrdiff_t"},
      {"stdlib", "", "size_t abs"},
      {"stdio", "", "printf"},
      {"assert", "", ""}};
  HeaderTexts headers = {{"cuda.h", formatted("#pragma once{}", cuda_h)}};
  for (const auto& [stem, text, names_in_std] : c_headers) {
    headers[formatted("{}.h", stem)] = formatted("#pragma once\n{}", text);
    std::string twin = formatted("#pragma once\n#include <{}.h>\n", stem);
    for (const std::string& name : words(names_in_std)) twin += formatted("namespace std {{ using ::{}; }}\n", name);
    headers[formatted("c{}", stem)] = twin;
  }
  return headers;
}

}  // namespace rigfit
