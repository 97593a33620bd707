#include "base/format.hpp"
#include "base/random.hpp"
#include "resolve/lint.hpp"
#include "resolve/lint/overlap.hpp"
#include "resolve/lint/setters.hpp"
#include "resolve/settings_file.hpp"
#include "support/support.hpp"

namespace rigfit::lint {
namespace {

constexpr const char* head = "[context]\nbatch = 1\nm = 1\nop = ''\nflag = true\n[defaults]\nk = 0\nj = 0\n";

Policy policy_of(const std::string& entries) {
  return load_policy("app.toml", [&](const std::string&) { return head + entries; });
}

std::string random_entries(Random& random) {
  const auto any_of = [&](const std::string& choices) {
    const Strings all = split(choices, '|');
    return all[random.below(all.size())];
  };
  const auto clause = [&] {
    const std::string number = any_of("batch|m|sm|m * batch|batch % 3");
    const std::string text = any_of("op|name|vendor");
    return any_of(join({number + any_of(" < | <= | > | >= | == | != ") + any_of("1|2|2.5|90|true"),
                        number + " in " + any_of("[]|[1]|[1, 2]|[2, 90]"), "2 < " + number,
                        text + " == " + any_of("'a.b'|'a.c'|'NVIDIA'|'RTX 4060'"),
                        "glob(" + text + any_of(", 'a.*')|, '*')|, '*.b')|, 'a?b')|, '*4060*')"),
                        any_of("model('RTX')|model('4060 Ti', 'H100')|flag|not flag|flag == true|2 * 3 > 1")},
                       "|"));
  };
  std::string entries;
  for (int i = 0; i < 60; ++i) {
    const std::string device = any_of(
        "|||name = 'RTX 4060'|name = ['rtx 4060', 'RTX 4060 Ti']|sm = 90|sm = [2, 90]|"
        "vendor = 'nvidia', sm = 2|name = 'H100', vendor = 'NVIDIA'");
    entries += device.empty() ? "[[class]]\n" : formatted("[[recipe]]\nevidence = 'e'\ndevice = {{ {} }}\n", device);
    std::string when = clause();
    for (uint64_t more = random.below(3); more > 0; --more)
      when = formatted("({}){}{}", when, any_of(" and | and | or "), clause());
    entries += formatted("name = 'e{}'\nwhen = \"{}\"\nset.k = {}\nset.j = 1\n", i, when, any_of("1|1|1|2"));
  }
  return entries;
}

TEST(SureSetters, AnswerAsAPassOverAllOfThemWould) {
  Random random(1);
  int rivals = 0;
  int conflicts = 0;
  for (int file = 0; file < 100; ++file) {
    const std::string text = random_entries(random);
    const Policy policy = policy_of(text);
    SureSetters setters(policy);
    std::vector<const Entry*> added;
    for (const Entry& entry : policy.entries) {
      if (entry.level == Level::fallback) continue;
      const auto wider =
          std::find_if(added.begin(), added.end(), [&](const Entry* other) { return matches_wherever(*other, entry); });
      const std::optional<Setter> rival = setters.rivals_of(entry).back();
      ASSERT_EQ(rival ? rival->entry->name : "", wider != added.end() ? (*wider)->name : "") << entry.name << text;
      const KeyAssignment& own = entry.assignments.back();
      const bool conflict = std::any_of(added.begin(), added.end(), [&](const Entry* other) {
        return !(other->assignments.back().value == own.value) && may_meet(*other, entry);
      });
      ASSERT_EQ(setters.may_conflict(entry, own), conflict) << entry.name << text;
      rivals += rival ? 1 : 0;
      conflicts += conflict ? 1 : 0;
      if (random.below(3) == 0) continue;
      setters.add(entry);
      added.push_back(&entry);
    }
  }
  EXPECT_GT(rivals, 500);
  EXPECT_GT(conflicts, 500);
}

TEST(BoxTree, LeavesFewPairsOfAGeneratedFileToProve) {
  constexpr size_t count = 1000;
  for (const char* when : {"batch >= # and batch < # + 1", "batch <= #", "m * batch >= 9999 - #", "op in ['a#', 'b#']",
                           "glob(op, '*.layer#.*')", "model('Card #')"}) {
    std::string entries;
    for (size_t i = 0; i < count; ++i) {
      const std::string condition = join(split(when, '#'), std::to_string(i));
      entries += formatted("[[class]]\nname = 'c{}'\nwhen = \"{}\"\nset.k = 1\n", i, condition);
    }
    const Policy policy = policy_of(entries);
    Geometry geometry;
    std::vector<std::vector<Box>> boxes;
    for (size_t i = 0; i < count; ++i) boxes.push_back(geometry.match_boxes(policy.entries[i]));
    BoxTree tree(std::move(boxes));
    size_t proofs = 0;
    for (size_t i = 0; i < count; ++i) {
      const auto is_wider = [&](size_t item) {
        ++proofs;
        return matches_wherever(policy.entries[item], policy.entries[i]);
      };
      EXPECT_EQ(tree.first(geometry.match_probe(policy.entries[i]), is_wider), std::nullopt) << when;
      tree.enable(i);
    }
    EXPECT_LE(proofs, count) << when;
  }
}

TEST(Lint, FindsTheFaultsAmongManyEntries) {
  std::string text = head;
  for (int i = 0; i < 2000; ++i) text += formatted("layer{}.tile = 1\n", i);
  for (int i = 0; i < 2000; ++i)
    text += formatted("[[class]]\nname = 'c{0}'\nwhen = 'batch >= {0} and batch < {0} + 1'\nset.k = 1\n", i);
  text += "[[class]]\nname = 'late'\nwhen = 'batch == 1234'\nset.k = 2\n";
  text += "[[class]]\nname = 'typo'\nset.layer77.tyle = 2\n";
  Strings causes;
  for (const InputError& problem : lint_settings("app.toml", [&](const std::string&) { return text; }).problems)
    causes.push_back(problem.cause());
  EXPECT_THAT(causes, ::testing::ElementsAre(
                          "the class 'late' can never win: wherever it matches, its keys are set first by 'c1234'",
                          "unknown key 'layer77.tyle'; did you mean 'layer77.tile'?"));
}

}  // namespace
}  // namespace rigfit::lint
