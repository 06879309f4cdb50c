#include "datanode/transfer/handover.h"

#include <gtest/gtest.h>

#include "support/results.h"

namespace weft::datanode {
namespace {

TEST(Handover, ANewerOrBrokenRecordIsRefused) {
  PausedWrite write{.record = {}, .upstream = {}, .mirror = {}};
  EXPECT_FAILS(write.Request(), Code::kProtocol, "incomplete");
  AppendBigEndian(kHandoverVersion + 1, write.record);
  EXPECT_FAILS(write.Request(), Code::kUnsupported, "version 2, and this Weft reads only up to 1");
}

}  // namespace
}  // namespace weft::datanode
