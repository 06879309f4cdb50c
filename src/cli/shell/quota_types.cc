#include "cli/shell/quota_types.h"

#include <absl/strings/ascii.h>

#include "common/result.h"
#include "hadoop/hdfs.pb.h"

namespace weft::cli {

Result<StorageType> QuotaTypeNamed(const std::string& name) {
  if (hadoop::StorageType type{}; hadoop::StorageType_Parse(absl::AsciiStrToUpper(name), &type)) {
    return static_cast<StorageType>(type);
  }
  return Fail(Code::kInvalidArgument,
              "{} is not a storage type. Quotas are for SSD, DISK, ARCHIVE, PROVIDED and NVDIMM",
              name);
}

const std::string& QuotaTypeName(StorageType type) {
  return hadoop::StorageType_Name(static_cast<hadoop::StorageType>(type));
}

}  // namespace weft::cli
