#include "ec/policy.h"

#include <gmock/gmock.h>

namespace weft::ec {
namespace {

TEST(Policy, BuiltInsHaveHadoopsIdsAndNames) {
  const std::map<std::uint8_t, std::string_view> names = {{1, "RS-6-3-1024k"},
                                                          {2, "RS-3-2-1024k"},
                                                          {3, "RS-LEGACY-6-3-1024k"},
                                                          {4, "XOR-2-1-1024k"},
                                                          {5, "RS-10-4-1024k"}};
  EXPECT_EQ(BuiltInPolicies().size(), names.size());
  for (const auto& [id, name] : names) {
    ASSERT_NE(FindBuiltInPolicy(id), nullptr);
    EXPECT_EQ(FindBuiltInPolicy(id), FindBuiltInPolicy(name));
  }
  EXPECT_EQ(FindBuiltInPolicy(ReplicationPolicy().name), nullptr);
}

TEST(Policy, RefusalsNameTheCause) {
  const auto refusal = [](std::string codec, int k, int m, std::uint32_t cell) {
    const Result<void> verdict = ValidatePolicy(
        {.codec = std::move(codec), .data_units = k, .parity_units = m, .cell_bytes = cell},
        kDefaultMaxCellBytes);
    return verdict ? "" : verdict.error().message();
  };
  using testing::HasSubstr;
  EXPECT_EQ(refusal("rs", 12, 4, kDefaultMaxCellBytes), "");
  EXPECT_THAT(refusal("lrc", 6, 3, 1024), HasSubstr("codec lrc is not supported"));
  EXPECT_THAT(refusal("rs", 0, 3, 1024), HasSubstr("needs data and parity"));
  EXPECT_THAT(refusal("rs", 13, 4, 1024), HasSubstr("maximum of 16"));
  EXPECT_THAT(refusal("rs", INT32_MAX, INT32_MAX, 1024), HasSubstr("maximum of 16"));
  EXPECT_THAT(refusal("xor", 4, 2, 1024), HasSubstr("one parity unit"));
  EXPECT_THAT(refusal("rs", 6, 3, 0), HasSubstr("multiple of 1024"));
  EXPECT_THAT(refusal("rs", 6, 3, 1536), HasSubstr("multiple of 1024"));
  EXPECT_THAT(refusal("rs", 6, 3, kDefaultMaxCellBytes + 1024), HasSubstr("exceeds the maximum"));
}

}  // namespace
}  // namespace weft::ec
