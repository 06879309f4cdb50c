#include "cli/ec/policy_file.h"

#include <absl/strings/str_replace.h>

#include "local_tree.h"

namespace weft::cli {
namespace {

constexpr const char* kOnePolicyXml = R"(<configuration>
  <layoutversion>1</layoutversion>
  <schemas><schema id="s"><codec>rs</codec><k>12</k><m>2</m></schema></schemas>
  <policies><policy><schema>s</schema><cellsize>65536</cellsize></policy></policies>
</configuration>)";

class PolicyFile : public LocalTree {
 protected:
  Result<std::vector<EcPolicy>> LoadWith(const char* original, const char* replacement) const {
    return LoadPolicyFile(
        Put("ec.xml", absl::StrReplaceAll(kOnePolicyXml, {{original, replacement}})));
  }
};

TEST_F(PolicyFile, SpellingsOfOnePolicyAgree) {
  const EcPolicy expected = {.name = "RS-12-2-64k",
                             .codec = "rs",
                             .data_units = 12,
                             .parity_units = 2,
                             .cell_bytes = 65536};
  for (const auto& [original, replacement] : std::vector<std::pair<const char*, const char*>>{
           {">rs<", ">\r\n RS\t<"},
           {"12", "1<!-- was 0 -->2"},
           {"12", "<![CDATA[ 12 ]]>"},
           {"<k>12</k>", "<numDataUnits>12</numDataUnits>"},
           {"<configuration>", "\xEF\xBB\xBF<?xml version='1.0'?><configuration>"},
           {"<policies>",
            "<policies><policy><cellsize>65536</cellsize><schema>s</schema></policy>"},
       }) {
    EXPECT_THAT(test::Must(LoadWith(original, replacement)), testing::ElementsAre(expected))
        << replacement;
  }
}

TEST_F(PolicyFile, OtherElementsOfASchemaAreItsOptions) {
  const auto policies = test::Must(LoadWith("</m>", "</m><note>cold</note><options> </options>"));
  EXPECT_EQ(policies.at(0).extra_options,
            (std::map<std::string, std::string>{{"note", "cold"}, {"options", ""}}));
}

TEST_F(PolicyFile, EachMistakeIsNamed) {
  for (const auto& [original, replacement, cause] : std::vector<std::array<const char*, 3>>{
           {"</schemas>", "", "ec.xml: not well-formed XML at byte"},
           {"configuration", "config", "must be one <configuration>"},
           {"</configuration>", "</configuration><configuration/>", "must be one <configuration>"},
           {">1<", ">2<", "<layoutversion> is 2"},
           {"policies>", "rules>", "<policies> is missing"},
           {"</policies>", "</policies><policies/>", "<policies> appears twice"},
           {"policy>", "rule>", "<policies> holds <rule>"},
           {" id=\"s\"", "", "a <schema> has no id"},
           {"<schemas>", "<schemas><schema id='s'><codec>rs</codec><k>3</k><m>2</m></schema>",
            "two schemas have the id s"},
           {"<codec>rs</codec>", "", "schema s: <codec> is missing"},
           {"12", "-3", "schema s: <k> is \"-3\""},
           {"</m>", "</m><m>3</m>", "<m> appears twice"},
           {">s<", ">t<", "policy 1: no schema has the id t"},
           {"65536", "64k", "<cellsize> is \"64k\""},
           {"65536", "4295032832", "<cellsize> is \"4295032832\""},
           {"65536", "1000", "not a multiple of 1024"},
       }) {
    EXPECT_FAILS(LoadWith(original, replacement), Code::kInvalidArgument, cause);
  }
}

TEST_F(PolicyFile, AnUnreadableFileIsNamed) {
  EXPECT_FAILS(LoadPolicyFile(root / "none.xml"), Code::kNotFound, "none.xml");
  EXPECT_FAILS(LoadPolicyFile(root.path()), Code::kInvalidArgument, "Is a directory");
}

}  // namespace
}  // namespace weft::cli
