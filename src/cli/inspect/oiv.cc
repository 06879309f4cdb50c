// `hdfs oiv -p Delimited`.

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "cli/commands.h"
#include "cli/files/interruption.h"
#include "cli/inspect/inspect.h"
#include "cli/shell/format.h"
#include "client/checkpoint/image.h"
#include "common/host.h"
#include "namenode/checkpoint/find_image.h"
#include "namenode/checkpoint/origin.h"
#include "namenode/namespace/policies.h"
#include "namenode/namespace/resolve.h"
#include "namenode/store/store.h"

namespace weft::cli {
namespace {

constexpr std::string_view kOivColumns =
    "Path Replication ModificationTime AccessTime PreferredBlockSize BlocksCount FileSize NSQUOTA "
    "DSQUOTA Permission UserName GroupName";

class DelimitedWriter {
 public:
  DelimitedWriter(const namenode::Rows& rows, const Options& options)
      : rows_(rows),
        delimiter_(options.Has("-delimiter") ? options.Value("-delimiter") : "\t"),
        with_storage_policy_(options.Has("-sp")),
        with_ec_policy_(options.Has("-ec")) {}

  Result<void> WriteAll() const {
    std::vector<std::string_view> columns = Words(kOivColumns);
    if (with_storage_policy_) columns.emplace_back("StoragePolicyId");
    if (with_ec_policy_) columns.emplace_back("ErasureCodingPolicy");
    PrintLine("{}", fmt::join(columns, delimiter_));
    namenode::Path root{.inodes = std::vector<namenode::Inode>(1)};
    ASSIGN_OR_RETURN(root.last().row, rows_.Require<proto::Inode>(namenode::EntryKey(InodeId())));
    RETURN_IF_ERROR(Write(root));
    RETURN_IF_ERROR(
        namenode::WalkBelow(rows_, root, std::bind_front(&DelimitedWriter::Write, this)));
    if (std::fflush(stdout) != 0) return SystemError(errno, "writing the list");
    return {};
  }

 private:
  Result<void> Write(const namenode::Path& path) const {
    const namenode::Inode& inode = path.last();
    const proto::Inode::File& file = inode.row.file();
    const auto date = [](std::int64_t unix_ms) {
      return FormatTime(FileTime(std::chrono::milliseconds(unix_ms)), "%Y-%m-%d %H:%M");
    };
    // Hadoop's values for no quota.
    const std::int64_t no_quota = inode.is_directory() ? -1 : 0;
    const proto::Quota& quota = inode.row.directory().quota();
    const std::int64_t no_name_quota = path.is_root() ? INT64_MAX : no_quota;
    std::vector<std::string> fields = {
        path.Text(),
        std::to_string(file.ec_policy_id() == 0 ? file.replication() : 0),
        date(inode.row.modified()),
        date(inode.is_directory() ? 0 : inode.row.accessed()),
        std::to_string(file.block_bytes()),
        std::to_string(file.blocks()),
        std::to_string(inode.length()),
        std::to_string(quota.has_names() ? quota.names() : no_name_quota),
        std::to_string(quota.has_space() ? quota.space() : no_quota),
        (inode.is_directory() ? "d" : "-") +
            FormatMode(static_cast<std::uint16_t>(inode.row.mode())) +
            (inode.row.acl().empty() ? "" : "+"),
        inode.row.owner(),
        inode.row.group()};
    if (with_storage_policy_) fields.push_back(std::to_string(inode.row.storage_policy_id()));
    if (with_ec_policy_) {
      ASSIGN_OR_RETURN(fields.emplace_back(), OwnPolicyName(inode.row));
    }
    for (std::string& field : fields) Escape(field);
    PrintLine("{}", fmt::join(fields, delimiter_));
    if (std::ferror(stdout) != 0) return SystemError(errno, "writing the list");
    return CheckNotInterrupted();
  }

  Result<std::string> OwnPolicyName(const proto::Inode& row) const {
    ASSIGN_OR_RETURN(const auto policy, namenode::PolicyById(rows_, namenode::PolicyIdOf(row, 0)));
    if (policy) return policy->name;
    return row.directory().has_ec_policy_id() ? "replication" : "-";
  }

  // As Hadoop does; but it lets a name that holds the delimiter shift the columns.
  void Escape(std::string& field) const {
    if (field.find_first_of(",\"\r\n") == std::string::npos &&
        !absl::StrContains(field, delimiter_)) {
      return;
    }
    field = fmt::format(
        "\"{}\"",
        absl::StrReplaceAll(field, {{"\"", "\"\""}, {"\r\n", "%x0D%x0A"}, {"\n", "%x0A"}}));
  }

  const namenode::Rows& rows_;
  const std::string delimiter_;
  const bool with_storage_policy_;
  const bool with_ec_policy_;
};

std::string EitherValue(const Options& options, std::string_view brief, std::string_view full) {
  return options.Value(options.Has(brief) ? brief : full);
}

Result<void> RedirectOutput(const std::string& path) {
  if (path.empty() || path == "-") return {};
  if (std::error_code unknown;
      std::filesystem::is_regular_file(path, unknown) && client::OpenImage(LocalDisk(), path)) {
    return Fail(Code::kAlreadyExists, "{} is a backup, and is not written over", path);
  }
  if (std::freopen(path.c_str(), "w", stdout) == nullptr)
    return SystemError(errno, "writing " + path);
  return {};
}

Result<std::string> MakeScratchDirectory(std::string parent) {
  // Not /tmp, which is often held in memory.
  if (parent.empty()) parent = EnvironmentVariable("TMPDIR").value_or("/var/tmp");
  std::string path = parent + "/weft-oiv-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return SystemError(errno, "making a directory in " + parent);
  return path;
}

Result<void> ViewImage(Shell& /*shell*/, const Options& options) {
  const std::string processor = EitherValue(options, "-p", "--processor");
  if (!absl::EqualsIgnoreCase(processor, "Delimited")) {
    return Fail(Code::kUnsupported, "Weft supports only -p Delimited{}",
                processor.empty() ? "" : ", not " + processor);
  }
  const std::string input = EitherValue(options, "-i", "--inputFile");
  if (input.empty()) return Fail(Code::kInvalidArgument, "Option -i is required");
  ASSIGN_OR_RETURN(const namenode::FoundImage image, namenode::FindImage(Config(), input));
  RETURN_IF_ERROR(namenode::IdentityOf(image.checkpoint->manifest().origin()));

  const DeferredInterruption interruption;
  ASSIGN_OR_RETURN(const std::string scratch,
                   MakeScratchDirectory(EitherValue(options, "-t", "--temp")));
  const absl::Cleanup remove = [&scratch] { client::RemoveLeftover(LocalDisk(), scratch); };
  const std::string unpacked = scratch + "/namespace";
  RETURN_IF_ERROR(client::Unpack(*image.checkpoint, LocalDisk(), unpacked, CheckNotInterrupted));
  ASSIGN_OR_RETURN(const auto store, namenode::Store::Open(unpacked, namenode::kOfflineStoreBytes));
  // Only now, so that a bad backup costs no earlier list.
  RETURN_IF_ERROR(RedirectOutput(EitherValue(options, "-o", "--outputFile")));
  return DelimitedWriter(store->latest(), options).WriteAll();
}

}  // namespace

int RunOiv(Arguments arguments) {
  return RunPlainCommand(kOivPage, ViewImage, Config(), arguments);
}

}  // namespace weft::cli
