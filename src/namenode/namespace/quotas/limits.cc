#include "namenode/namespace/quotas/limits.h"

#include "common/byte_text.h"
#include "hadoop/hdfs.pb.h"
#include "namenode/namespace/quotas/usage.h"
#include "namenode/namespace/storage_policies.h"

namespace weft::namenode {
namespace {

bool GrewPast(std::int64_t limit, std::int64_t before, std::int64_t after) {
  return after > before && after > limit;
}

}  // namespace

proto::Usage ChargedUsage(const Path& directory, proto::Usage below, const proto::Usage& held) {
  ApplyStoragePolicy(below, StoragePolicyIdOf(directory));
  below.set_directories(below.directories() + 1);
  AddUsage(below, held);
  return below;
}

Result<void> RequireWithinQuota(const Path& directory, const proto::Usage& before,
                                const proto::Usage& after) {
  const proto::Quota& quota = directory.last().row.directory().quota();
  const std::int64_t names = after.files() + after.directories();
  if (quota.has_names() && GrewPast(quota.names(), before.files() + before.directories(), names)) {
    return Fail(Code::kNameQuota,
                "The NameSpace quota (directories and files) of directory {} is exceeded: quota={} "
                "file count={}",
                directory.Text(), quota.names(), names);
  }
  if (quota.has_space() && GrewPast(quota.space(), before.space(), after.space())) {
    return Fail(Code::kSpaceQuota,
                "The DiskSpace quota of {} is exceeded: quota = {} B = {} but diskspace consumed = "
                "{} B = {}",
                directory.Text(), quota.space(), FormatBytes(quota.space()), after.space(),
                FormatBytes(after.space()));
  }
  for (const proto::Quota::OfType& typed : quota.types()) {
    const std::int64_t space = SpaceOnType(after, typed.type());
    if (!GrewPast(typed.space(), SpaceOnType(before, typed.type()), space)) continue;
    return Fail(Code::kTypeQuota,
                "Quota by storage type : {} on path : {} is exceeded. quota = {} but space "
                "consumed = {}",
                hadoop::StorageType_Name(static_cast<hadoop::StorageType>(typed.type())),
                directory.Text(), FormatBytes(typed.space()), FormatBytes(space));
  }
  return {};
}

}  // namespace weft::namenode
