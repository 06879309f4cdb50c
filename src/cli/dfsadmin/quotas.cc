// -setQuota, -clrQuota, -setSpaceQuota and -clrSpaceQuota.

#include "weft/quotas.h"

#include "cli/dfs/operands.h"
#include "cli/dfsadmin/subcommands.h"
#include "cli/shell/quota_types.h"
#include "common/text.h"

namespace weft::cli {
namespace {

enum class Limited : std::uint8_t { kNames, kSpace };

Result<void> LimitEach(Shell& shell, const Options& options, Arguments directories, Limited what,
                       std::optional<std::uint64_t> quota) {
  std::optional<StorageType> type;
  if (options.Has("-storageType")) {
    ASSIGN_OR_RETURN(type, QuotaTypeNamed(options.Value("-storageType")));
  }
  for (const Item& item : ExpandOperands(shell, directories)) {
    const Quotas quotas(item.fs());
    const std::string& path = item.entry.path;
    if (what == Limited::kNames) {
      shell.Report(quotas.LimitNames(path, quota));
    } else {
      shell.Report(type ? quotas.LimitSpaceOn(*type, path, quota) : quotas.LimitSpace(path, quota));
    }
  }
  return {};
}

template <Limited kWhat>
Result<void> RunSetQuota(Shell& shell, const Options& options) {
  const std::string& text = options.operands().front();
  const std::optional<std::uint64_t> quota = ParseByteCount(text);
  if (!quota) return Fail(Code::kInvalidArgument, "\"{}\" is not a valid value for a quota.", text);
  return LimitEach(shell, options, options.operands().subspan(1), kWhat, quota);
}

template <Limited kWhat>
Result<void> RunClearQuota(Shell& shell, const Options& options) {
  return LimitEach(shell, options, options.operands(), kWhat, std::nullopt);
}

}  // namespace

const Subcommand kSetQuota = {
    .name = "-setQuota",
    .synopsis = "<count> <dir> ...",
    .help =
        "Limit how many files and directories each directory may hold, itself among them.\n"
        "hdfs dfs -count -q shows quotas.",
    .examples = "hdfs dfsadmin -setQuota 1000000 '/user/*'",
    .syntax = {.min_operands = 2},
    .run = RunSetQuota<Limited::kNames>,
};

const Subcommand kClrQuota = {
    .name = "-clrQuota",
    .synopsis = "<dir> ...",
    .help = "Lift each directory's limit on files and directories.",
    .examples = "hdfs dfsadmin -clrQuota /user/alice",
    .syntax = {.min_operands = 1},
    .run = RunClearQuota<Limited::kNames>,
};

const Subcommand kSetSpaceQuota = {
    .name = "-setSpaceQuota",
    .synopsis = "<bytes> [-storageType <type>] <dir> ...",
    .help =
        "Limit the space that each directory may take, with all replicas, parity and snapshots.\n"
        "A block that is being written counts in full. The number may end in k, m, g, t or p.\n"
        "-storageType  Only what storage policies put on SSD, DISK, ARCHIVE, PROVIDED or NVDIMM.",
    .examples =
        "hdfs dfsadmin -setSpaceQuota 10t /user/alice\n"
        "hdfs dfsadmin -setSpaceQuota 500g -storageType SSD /hot",
    .syntax = {.valued = "-storageType", .min_operands = 2},
    .run = RunSetQuota<Limited::kSpace>,
};

const Subcommand kClrSpaceQuota = {
    .name = "-clrSpaceQuota",
    .synopsis = "[-storageType <type>] <dir> ...",
    .help =
        "Lift each directory's limit on space.\n"
        "-storageType  The limit on that type of storage instead.",
    .examples = "hdfs dfsadmin -clrSpaceQuota /user/alice",
    .syntax = {.valued = "-storageType", .min_operands = 1},
    .run = RunClearQuota<Limited::kSpace>,
};

}  // namespace weft::cli
