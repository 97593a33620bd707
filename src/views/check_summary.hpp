#pragma once

#include "model/check_report.hpp"

namespace rigfit {

std::string check_summary(const CheckReport& report);

}  // namespace rigfit
