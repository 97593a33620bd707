#include "backends/compiler_folder.hpp"

#include <cstdlib>
#include <filesystem>

#include "support/support.hpp"

namespace rigfit::test {
namespace {

class CompilerFolders : public ::testing::Test {
 protected:
  void SetUp() override { ::setenv("TMPDIR", temporary.path().c_str(), 1); }
  void TearDown() override { before ? ::setenv("TMPDIR", before->c_str(), 1) : ::unsetenv("TMPDIR"); }

  static void make_old(const std::string& path) {
    std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(2));
  }
  static std::string path_of(const CompilerFolder& folder) { return folder.added_to({}).at("TMPDIR").value(); }

  std::optional<std::string> before = environment_variable("TMPDIR");
  Folder temporary;
  Folder elsewhere;
  Device radeon{.vendor = "amd"};
};

TEST_F(CompilerFolders, GoWithAllThatIsInThemButNothingThatTheyLinkTo) {
  const std::string kept = elsewhere.write("kept", "");
  {
    const CompilerFolder folder(radeon, Backend::hip);
    std::filesystem::create_directories(path_of(folder) + "/comgr-1/input");
    save_atomically(path_of(folder) + "/comgr-1/input/source", "");
    std::filesystem::create_directory_symlink(elsewhere.path(), path_of(folder) + "/link");
    EXPECT_THAT(list_folder(temporary.path()), ElementsAre(file_name_of(path_of(folder))));
  }
  EXPECT_THAT(list_folder(temporary.path()), IsEmpty());
  EXPECT_TRUE(path_exists(kept));
}

TEST_F(CompilerFolders, AreOnlyForAmdsCompiler) {
  EXPECT_THAT(CompilerFolder(radeon, Backend::opencl).added_to({}), Not(IsEmpty()));
  EXPECT_THAT(CompilerFolder(radeon, Backend::vulkan).added_to({}), IsEmpty());
  EXPECT_THAT(CompilerFolder({.vendor = "nvidia"}, Backend::opencl).added_to({}), IsEmpty());
  EXPECT_THAT(CompilerFolder({.vendor = "amd", .kind = DeviceKind::cpu}, Backend::opencl).added_to({}), IsEmpty());
}

TEST_F(CompilerFolders, TheNextOneRemovesThoseThatAreOldAndUnused) {
  const CompilerFolder in_use(radeon, Backend::hip);
  make_old(path_of(in_use));
  make_old(parent_of(temporary.write("rigfit-compiler-old/lock", "")));
  make_old(parent_of(temporary.write("another-program/lock", "")));
  temporary.write("rigfit-compiler-young/lock", "");
  { const CompilerFolder next(radeon, Backend::hip); }
  EXPECT_THAT(list_folder(temporary.path()), ::testing::UnorderedElementsAre("another-program", "rigfit-compiler-young",
                                                                             file_name_of(path_of(in_use))));
}

TEST_F(CompilerFolders, LeaveTheVariablesAloneWhereNoneCanBeMade) {
  ::setenv("TMPDIR", temporary.path("missing").c_str(), 1);
  const EnvironmentChanges mask = {{"HIP_VISIBLE_DEVICES", "0"}};
  EXPECT_EQ(CompilerFolder(radeon, Backend::hip).added_to(mask), mask);
}

}  // namespace
}  // namespace rigfit::test
