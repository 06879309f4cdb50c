#include "datanode_fixture.h"
#include "hadoop/datanode_admin.pb.h"

namespace weft::datanode {
namespace {

using AdminCalls = DataNodeFixture;

TEST_F(AdminCalls, AreForTheSupergroupAsTheSiteOverridesIt) {
  constexpr std::string_view kOverrides = "hadoop.user.group.static.mapping.overrides";
  hadoop::VolumeReport report;
  Configure(kOverrides, "test=staff; boss=supergroup");
  StartNode(0);
  EXPECT_FAILS(CallIpc(0, "getVolumeReport", hadoop::Empty(), report), Code::kPermissionDenied,
               "Superuser privilege is required");
  Configure(kOverrides, "test=staff, supergroup");
  StartNode(1);
  EXPECT_OK(CallIpc(1, "getVolumeReport", hadoop::Empty(), report));
  Configure(kOverrides, "a=b=c");
  EXPECT_FAILS(Launch(2), Code::kInvalidArgument, kOverrides);
}

}  // namespace
}  // namespace weft::datanode
