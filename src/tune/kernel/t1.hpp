#pragma once

#include "base/text.hpp"
#include "base/value.hpp"

// T1, the JSON job format that Kernel Tuner and KTT share.
namespace rigfit::tune {

// Throws InputError on JSON of another kind, before it is parsed.
Value parse_t1(std::string_view text);

// The same job in rigfit's terms, with the file's line numbers. What is left out is named in `unmapped`; what the job
// cannot do without throws InputError.
Value job_from_t1(const Value& t1, Strings& unmapped);

// A parameter's values, from Python: lists, range() and one-level comprehensions, joined by +.
Value::Array t1_values(const Value& source);

}  // namespace rigfit::tune
