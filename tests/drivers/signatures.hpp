#pragma once

#include <gtest/gtest.h>

#include <string>
#include <type_traits>

namespace rigfit::test {

template <class Result, class... Parameters>
std::string shape_of_function(Result (* /*tag*/)(Parameters...));

// A type as the calling convention sees it: sizes, indirections and float against integer, but no names.
template <class T>
std::string shape() {
  if constexpr (std::is_function_v<T>) {
    return shape_of_function(static_cast<T*>(nullptr));
  } else if constexpr (std::is_pointer_v<T>) {
    return shape<std::remove_cv_t<std::remove_pointer_t<T>>>() + "*";
  } else if constexpr (requires { sizeof(T); }) {
    return (std::is_floating_point_v<T> ? "float" : std::is_class_v<T> ? "struct" : "int") + std::to_string(sizeof(T));
  } else {
    return "opaque";
  }
}

template <class Result, class... Parameters>
std::string shape_of_function(Result (* /*tag*/)(Parameters...)) {
  return shape<Result>() + "(" + (std::string() + ... + (shape<Parameters>() + ",")) + ")";
}

}  // namespace rigfit::test

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUOTED(text) #text
#define EXPANDED(name) QUOTED(name)
// Only outside the namespace of our constant, where the name is the vendor's.
#define EXPECT_SAME_CONSTANT(name, value) EXPECT_EQ(value, static_cast<int>(name)) << #name;
#define EXPECT_SAME_SIGNATURE(symbol, parameters) \
  EXPECT_EQ(test::shape<Result parameters>(), test::shape<decltype(::symbol)>()) << #symbol;
// NOLINTEND(bugprone-macro-parentheses)
