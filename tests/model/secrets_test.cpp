#include "model/secrets.hpp"

#include "support/support.hpp"

namespace rigfit::test {
namespace {

TEST(Secrets, AreKnownByTheirNames) {
  const Secrets secrets;
  for (const char* name :
       {"HF_TOKEN", "--api-key", "--hf-token", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "db.password", "clientSecret",
        "GITHUB_TOKEN_2", "DB_PASS", "--token", "CLIENTSECRET", "ACCESSKEY", "DB_PW", "CREDS", "Pwd"})
    EXPECT_TRUE(secrets.is_secret(name, "hunter")) << name;
  for (const char* name :
       {"MAX_TOKENS", "--eos-token", "TOKENIZERS_PARALLELISM", "--key", "SORT_KEY", "--llvm-pass", "--no-auth",
        "--cls-token", "--password-file", "SSH_AUTH_SOCK", "--cache-type-k", "--passes", "KEYBOARD"})
    EXPECT_FALSE(secrets.is_secret(name, "hunter")) << name;
  EXPECT_TRUE(secrets.is_secret("--key", "a8F3k2L9q0"));
  EXPECT_FALSE(secrets.is_secret("--token", "128"));
  EXPECT_TRUE(secrets.is_secret("--token", "123456789012"));
  EXPECT_FALSE(secrets.is_secret("PWD", "/a/folder/that/is/gone"));
  EXPECT_FALSE(secrets.is_secret("--sort-key", "customer_account_identifier"));
  EXPECT_FALSE(secrets.is_secret("--api-key", "$API_KEY"));
}

TEST(Secrets, AreFoundInText) {
  const Secrets secrets;
  const std::map<std::string, std::string> cases = {
      {"curl -H 'Authorization: Bearer abc.def' x", "curl -H 'Authorization: Bearer <secret>' x"},
      {R"({"api_key": "two words", "n": 1})", R"({"api_key": "<secret>", "n": 1})"},
      {"GET /v1?access_token=abcd&n=1", "GET /v1?access_token=<secret>&n=1"},
      {"pg://me:p@ss@localhost:5/db", "pg://me:<secret>@localhost:5/db"},
      {"run --password hunter -v", "run --password <secret> -v"},
      {"https://a8F3k2L9q0x7@localhost/x", "https://<secret>@localhost/x"},
      {"with sk-" + std::string(20, 'x') + ".", "with <secret>."}};
  for (const auto& [text, masked] : cases) {
    EXPECT_EQ(secrets.masked(text), masked);
    EXPECT_EQ(secrets.masked(masked), masked);
  }
  for (const char* text : {"Next token: Paris", "ssh://git@localhost", "hf_hub_download(repo)",
                           "prompt tokens: 512, ms/token: 3.5", "http://localhost:8080/a@b"})
    EXPECT_EQ(secrets.masked(text), text);
}

TEST(Secrets, OnceKnownAreMaskedAnywhere) {
  Secrets secrets({"PIN"});
  secrets.note_command({"curl", "-u", "me:swordfish", "--api-key=open sesame"});
  secrets.note_variable("PIN", "4711");
  EXPECT_EQ(secrets.masked("xswordfishx, open sesame, 4711 of 147110"), "x<secret>x, <secret>, <secret> of 147110");
}

TEST(Secrets, AreMaskedInPartsAndWhenEscaped) {
  Secrets secrets;
  secrets.note_variable("SSH_PRIVATE_KEY", "the first line\nthe second line\n");
  secrets.note_variable("DB_PASSWORD", "open\"sesame");
  EXPECT_EQ(secrets.masked("got the second line"), "got <secret>");
  EXPECT_EQ(secrets.masked(R"(open\"sesame)"), R"(<secret>\"<secret>)");
}

TEST(Secrets, ThatDifferStayDifferentInComparedOutput) {
  const Secrets secrets;
  const std::string one = secrets.masked_distinctly("password: Paris");
  EXPECT_THAT(one, Not(HasSubstr("Paris")));
  EXPECT_NE(one, secrets.masked_distinctly("password: Lyon"));
  EXPECT_EQ(secrets.masked_distinctly(one), one);
}

}  // namespace
}  // namespace rigfit::test
