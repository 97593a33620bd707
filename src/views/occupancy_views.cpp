#include "views/occupancy_views.hpp"

#include "base/format.hpp"
#include "views/table.hpp"

namespace rigfit {
namespace {

std::string outcome_text(const UnitLimits& unit, const BlockNeeds& needs) {
  const Occupancy result = predict_occupancy(unit, needs);
  return formatted("{} block{}, {} of {} warps, {:.1f}%", result.blocks_per_unit,
                   result.blocks_per_unit == 1 ? "" : "s", result.warps_per_unit, unit.warps, 100 * result.occupancy);
}

std::string cut_text(const BlockNeeds& from, const BlockNeeds& to) {
  Strings parts;
  if (to.threads != from.threads) parts.push_back(formatted("threads to {}", to.threads));
  if (to.registers != from.registers) parts.push_back(formatted("registers to {}", to.registers));
  if (to.shared_bytes != from.shared_bytes) parts.push_back(formatted("shared bytes to {}", to.shared_bytes));
  return "cut " + join(parts, " and ");
}

std::string best_size_text(const UnitLimits& unit, const BlockNeeds& needs) {
  std::vector<int> sizes = best_block_sizes(unit, needs);
  const BlockNeeds best = {sizes.back(), needs.registers, needs.shared_bytes};
  sizes.pop_back();
  Strings others;
  for (const int size : sizes) others.push_back(std::to_string(size));
  return formatted("Best block size: {} threads ({}){}\n", best.threads, outcome_text(unit, best),
                   others.empty() ? "" : "; as many warps with " + join(others, ", "));
}

}  // namespace

std::string occupancy_summary(const Architecture& row, const BlockNeeds& needs) {
  const UnitLimits& unit = row.limits;
  const int resident = predict_occupancy(unit, needs).blocks_per_unit;
  std::string text =
      formatted("{} ({}): {} threads, {}, {} shared bytes\nPredicted for each {}: {}\n\n", row.name, row.family,
                needs.threads, needs.registers > 0 ? formatted("{} registers", needs.registers) : "registers not given",
                needs.shared_bytes, row.unit, outcome_text(unit, needs));
  Table limits("lrl");
  limits.add({"resource", "blocks allowed", ""});
  for (const std::string& name : all_names<Limiter>()) {
    if (const auto blocks = blocks_allowed(unit, needs, parse_enum<Limiter>(name).value()))
      limits.add({name, std::to_string(*blocks), blocks == resident ? "the limit" : ""});
  }
  text += limits.text() + "\n" + best_size_text(unit, needs);

  const std::vector<BlockNeeds> cuts = cuts_to_gain_a_block(unit, needs);
  Table ways("ll");
  for (const BlockNeeds& cut : cuts) ways.add({cut_text(needs, cut), outcome_text(unit, cut)});
  return text + (cuts.empty() ? "No cut gains a block.\n" : "To gain a block:\n" + ways.text());
}

}  // namespace rigfit
