#pragma once

#include "model/tuned_list.hpp"

namespace rigfit {

std::string tuned_table(const TunedList& list);    // a row for each result
std::string tuned_details(const TunedList& list);  // a block for each

}  // namespace rigfit
