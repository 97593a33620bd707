#pragma once

#include "model/tuning.hpp"

namespace rigfit {

std::string metric_text(double value, const std::string& unit);
std::string tuning_summary(const Tuning& tuning);
std::string table_summary(const TuningTable& table);

}  // namespace rigfit
