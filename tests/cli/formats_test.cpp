// Values must come back unchanged from real shells.

#include <filesystem>

#include "base/format.hpp"
#include "resolve/bed.hpp"

namespace rigfit::test {
namespace {

const Strings awkward = {"plain",
                         "it's \"quoted\"",
                         "$HOME ${HOME} $(touch planted) `touch planted`",
                         "100% %PATH% ^ & | < > ; # ~ * !",
                         "two\nlines\r\n\n",
                         "back\\slash\\\\ \\' \\",
                         "naïve 日本語 😀 ‘smart’ “quotes”",
                         " \tspaces ",
                         "{v0} {{ }}",
                         "-n",
                         "\x1b\x7f",
                         ""};

class Formats : public SettingsBed {
 protected:
  static std::string settings_for(const Strings& texts) {
    std::string file;
    for (size_t i = 0; i < texts.size(); ++i)
      file += formatted("defaults.v{0} = {1}\nenv.V{0} = '{{v{0}}}'\n", i,
                        join(split(json_line(texts[i]), '\x7f'), "\\u007f"));
    return file;
  }

  // `listing` is what `env -0` printed.
  static void expect_variables(const std::string& listing, const Strings& texts) {
    for (size_t i = 0; i < texts.size(); ++i)
      EXPECT_THAT(split(listing, '\0'), Contains(formatted("V{}={}", i, texts[i])));
  }

  void expect_round_trip(const std::string& format, const Strings& shell, const Strings& texts = awkward) {
    const std::string script = resolve(settings_for(texts), {"--format", format}).out;
    folder.write("script." + format, script);
    variables["HOME"] = folder.path();
    const Outcome outcome = run(shell);
    NEED(outcome.status != 127, shell[0]);
    expect_variables(outcome.out, texts);
    EXPECT_FALSE(path_exists(folder.path("planted")));
  }
};

TEST_F(Formats, Dash) { expect_round_trip("sh", {"dash", "-c", ". ./script.sh; env -0"}); }
TEST_F(Formats, Bash) { expect_round_trip("sh", {"bash", "-c", "eval \"$(cat script.sh)\"; env -0"}); }
TEST_F(Formats, Zsh) { expect_round_trip("sh", {"zsh", "-c", ". ./script.sh; env -0"}); }
TEST_F(Formats, Fish) { expect_round_trip("fish", {"fish", "--no-config", "-c", "source script.fish; env -0"}); }

TEST_F(Formats, PowerShellFromPureAscii) {
  variables["POWERSHELL_TELEMETRY_OPTOUT"] = variables["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1";
  variables["POWERSHELL_UPDATECHECK"] = "Off";
  expect_round_trip("ps1", {"pwsh", "-NoProfile", "-Command", ". ./script.ps1; env -0"},
                    {awkward.begin(), awkward.end() - 1});
  for (const char c : read_file(folder.path("script.ps1"))) EXPECT_TRUE(c == '\n' || (c >= 0x20 && c < 0x7f));
}

TEST_F(Formats, DotenvAndCmdCarryWhatTheyCanAndRefuseTheRest) {
  expect_round_trip("dotenv", {"dash", "-c", "set -a; . ./script.dotenv; env -0"},
                    {"plain", "a $b `c` \"d\" # \\n é", "it's", ""});
  EXPECT_EQ(resolve(settings_for({"50% a&b ^"}), {"--format", "cmd"}).out, "@set \"V0=50%% a&b ^\"\r\n");
  const std::vector<Strings> refused = {{"cmd", "a\nb"},    {"cmd", "\" & calc"}, {"cmd", "é"},       {"cmd", ""},
                                        {"dotenv", "a\nb"}, {"dotenv", "'$x"},    {"sh", {"a\0b", 3}}};
  for (const Strings& one : refused) {
    const Outcome outcome = resolve(settings_for({"fine", one[1]}), {"--format", one[0]});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr("V1: the " + one[0] + " format cannot carry"));
  }
}

TEST_F(Formats, TomlReadsBackAsTheSameValues) {
  const std::string file =
      settings_for(awkward) + "defaults.a = 1e300\ndefaults.'a.b c' = [1.0, [true], {k = 'v'}]\ndefaults.x.y = -0.1";
  const Value before = answer(file).at("values");
  folder.write("plain.toml", resolve(file, {"--format", "toml"}).out);
  EXPECT_EQ(answer("defaults.include = 'plain.toml'").at("values"), before);
}

TEST_F(Formats, ExecPassesVariablesAndArgumentsAsTextAndReturnsTheStatus) {
  folder.write("app.toml", settings_for(awkward));
  const auto exec = [&](Strings command) {
    command.insert(command.begin(), {"exec", "app.toml", "--host", "host.json", "--"});
    return rigfit(command);
  };
  expect_variables(exec({"env", "-0"}).out, awkward);
  EXPECT_EQ(exec({"printf", "%s|", "{v2}", "--x={v8}", "{v11}"}).out, awkward[2] + "|--x=" + awkward[8] + "||");
  EXPECT_EQ(exec({"sh", "-c", "exit 42"}).status, 42);
  EXPECT_EQ(exec({"no-such-program"}).status, 127);
  EXPECT_EQ(exec({"echo", "{v99}"}).status, 2);
  EXPECT_EQ(exec({}).status, 2);

  const std::string closed = folder.path("closed");  // to all but root
  std::filesystem::create_directory(closed);
  std::filesystem::permissions(closed, std::filesystem::perms::owner_read);
  variables["PATH"] = closed + ":" + folder.path();
  EXPECT_EQ(exec({"no-such-program"}).status, 127);
  EXPECT_EQ(exec({"app.toml"}).status, 126);
}

TEST_F(Formats, ExecPinsOnlyAChosenDevice) {
  NEED_STANDINS();
  use_machine("rtx4060ti-x2");
  folder.write("app.toml", "defaults.n = 1");
  EXPECT_THAT(rigfit({"exec", "app.toml", "--device", "1", "--", "printenv", "CUDA_VISIBLE_DEVICES"}).out,
              HasSubstr("GPU-22c0ffee"));
  EXPECT_EQ(rigfit({"exec", "app.toml", "--device", "all", "--", "printenv", "CUDA_VISIBLE_DEVICES"}).out, "");
  EXPECT_EQ(rigfit({"exec", "app.toml", "--", "printenv", "CUDA_VISIBLE_DEVICES"}).out, "");
  variables["CUDA_VISIBLE_DEVICES"] = "0";
  EXPECT_EQ(rigfit({"exec", "app.toml", "--device", "1", "--", "true"}).status, 3);
}

}  // namespace
}  // namespace rigfit::test
