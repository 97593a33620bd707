#include "store/tuned_store.hpp"

#include "support/records.hpp"

namespace rigfit::test {
namespace {

class StoredResult : public ::testing::Test {
 protected:
  Folder folder;
  TunedStore store{folder.path()};
  TunedResult result{
      .app = "demo", .job = "job", .hardware = {.name = "Card"}, .backend = Backend::cuda, .content = "c"};
  Strings warnings;
};

// A change in these would orphan the results that users have.
TEST_F(StoredResult, HasAFixedName) {
  EXPECT_EQ(store.path_of(result), folder.path("tuned/demo-4276d396/b75c5f1d6979-8601eff2.json"));
}

TEST_F(StoredResult, OfALaterBackEndLiesWhereRelease01DoesNotLook) {
  result.backend = Backend::d3d12;
  store.put(result);
  EXPECT_THAT(store.path_of(result), ::testing::EndsWith(".json.d3d12"));
  EXPECT_EQ(store.list("demo", warnings).size(), 1);
}

TEST_F(StoredResult, ShowsRelease01OnlyTheDependenciesThatItCanCheckOrMustRefuse) {
  result.depends = {{.path = "/model"},
                    {.path = "/site", .kind = DependencyKind::package, .name = "onnx", .listed = true},
                    {.path = "/site", .kind = DependencyKind::package, .name = "torch"}};
  store.put(result);
  EXPECT_EQ(read_json_file(store.path_of(result)).at("depends").items().size(), 2);
  EXPECT_EQ(encode(store.list("demo", warnings).at(0)), encode(result));
}

TEST_F(StoredResult, WithAnUnknownNameIsNeitherServedNorReplaced) {
  store.put(result);
  Value later = encode(result);
  later.set("backend", "warp");
  save_atomically(store.path_of(result), json_line(later));
  EXPECT_THAT(store.list("demo", warnings), IsEmpty());
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(error_of([&] { store.put(result); }), HasSubstr("unknown value 'warp'"));
  EXPECT_EQ(read_json_file(store.path_of(result)), later);
}

}  // namespace
}  // namespace rigfit::test
