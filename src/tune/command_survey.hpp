#pragma once

#include "model/secrets.hpp"
#include "tune/job.hpp"
#include "tune/scripts.hpp"

// What a job's commands hold, over a sample of its configurations.
namespace rigfit::tune {

// Throws InputError on a program that is missing.
Sources sources_of(const Job& job);

// Throws InputError when a parameter's value is one, since a record must name those.
Secrets secrets_of(const Job& job);

}  // namespace rigfit::tune
