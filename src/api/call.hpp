#pragma once

#include <functional>
#include <memory>

#include "api/record.hpp"
#include "base/cancelled.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

// What every function of the C interface does on its way in and out.
namespace rigfit::api {

using Record = std::unique_ptr<rigfit_record>;

// The one place where exceptions become statuses.
rigfit_status guarded(const std::function<void()>& work) noexcept;

template <class Make>
rigfit_status answer(rigfit_record** result, const Make& make) {
  if (result != nullptr) *result = nullptr;
  const auto work = [&] {
    if (result == nullptr) throw InputError(0, "the pointer for the result is null");
    *result = make().release();
  };
  return guarded(std::cref(work));  // by reference, so that nothing is allocated outside the guard
}

std::string required_text(const char* text, const std::string& name);
Value json_object(const char* text, const std::string& name);  // empty for a null pointer
}  // namespace rigfit::api
