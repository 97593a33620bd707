#include "api/call.hpp"

#include <algorithm>
#include <array>

#include "base/encoding.hpp"
#include "base/json.hpp"

namespace rigfit::api {
namespace {

// An array, since a failure for lack of memory must be told too.
thread_local std::array<char, 4096> last_error{};

rigfit_status fail(rigfit_status status, std::string_view message) noexcept {
  std::string repaired;
  try {
    message = repaired = replace_invalid_utf8(message);
  } catch (const std::exception&) {
    message = "out of memory";
  }
  size_t size = std::min(message.size(), last_error.size() - 1);
  while (size < message.size() && (message[size] & 0xc0) == 0x80) --size;  // never within a character
  last_error[message.copy(last_error.data(), size)] = '\0';
  return status;
}

}  // namespace

rigfit_status guarded(const std::function<void()>& work) noexcept {
  try {
    work();
    return RIGFIT_OK;
  } catch (const Cancelled&) {
    return fail(RIGFIT_CANCELLED, "cancelled");
  } catch (const Error& error) {
    return fail(error.failure() == Failure::bad_input ? RIGFIT_BAD_INPUT
                : error.failure() == Failure::absent  ? RIGFIT_NOT_FOUND
                                                      : RIGFIT_FAILED,
                error.what());
  } catch (const std::exception& error) {
    return fail(RIGFIT_FAILED, error.what());
  } catch (...) {
    return fail(RIGFIT_FAILED, "a callback threw an exception");
  }
}

std::string required_text(const char* text, const std::string& name) {
  if (text == nullptr) throw InputError(0, name + " is a null pointer");
  return text;
}

Value json_object(const char* text, const std::string& name) {
  if (text == nullptr) return Value::Object{};
  if (!is_valid_utf8(text)) throw InputError(0, "not valid UTF-8", name);
  return in_file(name, [&] {
    Value object = parse_json(text);
    static_cast<void>(object.members());
    return object;
  });
}

}  // namespace rigfit::api

const char* rigfit_last_error() { return rigfit::api::last_error.data(); }

const char* rigfit_version() { return RIGFIT_VERSION; }
