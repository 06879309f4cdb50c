#include "snapshot_fixture.h"

#include "hadoop/storage_policy.pb.h"
#include "hadoop/xattr.pb.h"

namespace weft::namenode::test {
namespace {

hadoop::SnapshotRequest SnapshotOf(const std::string& root, const std::string& name) {
  hadoop::SnapshotRequest request;
  request.set_snapshot_root(root);
  request.set_snapshot_name(name);
  return request;
}

hadoop::SnapshotDiffRequest DiffOf(const std::string& scope, const std::string& from,
                                   const std::string& to) {
  hadoop::SnapshotDiffRequest request;
  request.set_snapshot_root(scope);
  request.set_from_snapshot(from);
  request.set_to_snapshot(to);
  return request;
}

std::string DiffLine(std::string_view label, const std::string& path,
                     const std::string& target = "") {
  return fmt::format("{} {}{}", label, path.empty() ? "." : path,
                     target.empty() ? "" : " " + target);
}

}  // namespace

void SnapshotFixture::SetUp() {
  Must(config_.Set("dfs.namenode.snapshotdiff.listing.limit", "3"));
  RewritingFixture::SetUp();
  Must(Mkdirs("/d"));
  Must(Allow("/d"));
}

Result<std::string> SnapshotFixture::Snap(const std::string& name, const std::string& root) {
  ASSIGN_OR_RETURN(const auto response,
                   Call<hadoop::CreateSnapshotResponse>("createSnapshot", SnapshotOf(root, name)));
  return response.snapshot_path();
}

Result<hadoop::Empty> SnapshotFixture::Drop(const std::string& name, const std::string& root) {
  return Call("deleteSnapshot", SnapshotOf(root, name));
}

Result<hadoop::Empty> SnapshotFixture::RenameSnapshot(const std::string& from,
                                                      const std::string& to) {
  hadoop::RenameSnapshotRequest request;
  request.set_snapshot_root("/d");
  request.set_old_name(from);
  request.set_new_name(to);
  return Call("renameSnapshot", request);
}

Result<Names> SnapshotFixture::Diff(const std::string& from, const std::string& to,
                                    const std::string& scope) {
  ASSIGN_OR_RETURN(const auto response, Call<hadoop::GetSnapshotDiffReportResponse>(
                                            "getSnapshotDiffReport", DiffOf(scope, from, to)));
  Names lines;
  for (const auto& entry : response.diff_report().entries()) {
    lines.push_back(DiffLine(entry.modification_label(), entry.fullpath(), entry.target_path()));
  }
  return lines;
}

Names SnapshotFixture::PagedDiff(const std::string& from, const std::string& to,
                                 const std::string& scope) {
  hadoop::SnapshotDiffRequest request = DiffOf(scope, from, to);
  hadoop::SnapshotDiffListing all;
  do {
    const auto response = Must(Call<hadoop::GetSnapshotDiffReportListingResponse>(
        "getSnapshotDiffReportListing", request));
    all.MergeFrom(response.diff_report());
    *request.mutable_cursor() = response.diff_report().cursor();
  } while (!request.cursor().start_path().empty());

  Names lines;
  std::set<std::uint64_t> renamed;
  for (const auto& entry : all.modified()) lines.push_back(DiffLine("M", entry.fullpath()));
  for (const auto& entry : all.deleted()) {
    if (entry.is_reference()) renamed.insert(entry.file_id());
    lines.push_back(
        DiffLine(entry.is_reference() ? "R" : "-", entry.fullpath(), entry.target_path()));
  }
  for (const auto& entry : all.created()) {
    if (!renamed.contains(entry.file_id())) lines.push_back(DiffLine("+", entry.fullpath()));
  }
  std::ranges::sort(lines);
  return lines;
}

Result<hadoop::Empty> SnapshotFixture::SetQuota(const std::string& path, std::int64_t names,
                                                std::int64_t space,
                                                std::optional<hadoop::StorageType> type) {
  hadoop::SetQuotaRequest request;
  request.set_path(path);
  request.set_name_quota(names);
  request.set_space_quota(space);
  if (type) request.set_storage_type(*type);
  return Call("setQuota", request);
}

hadoop::QuotaUsage SnapshotFixture::UsageOf(const std::string& path) {
  return Must(Call<hadoop::GetQuotaUsageResponse>("getQuotaUsage", At(path))).usage();
}

std::uint64_t SnapshotFixture::ConsumedOn(const hadoop::TypeQuotas& types,
                                          hadoop::StorageType type) {
  for (const auto& one : types.types()) {
    if (one.type() == type) return one.consumed();
  }
  return 0;
}

Result<hadoop::Empty> SnapshotFixture::SetStoragePolicy(const std::string& path,
                                                        const std::string& name) {
  hadoop::SetStoragePolicyRequest request;
  request.set_src(path);
  request.set_policy_name(name);
  return Call("setStoragePolicy", request);
}

Result<hadoop::Empty> SnapshotFixture::Tag(const std::string& path, const std::string& value) {
  hadoop::SetXAttrRequest request;
  request.set_src(path);
  request.mutable_xattr()->set_space(hadoop::XAttr::USER);
  request.mutable_xattr()->set_name("tag");
  request.mutable_xattr()->set_value(value);
  request.set_flag(hadoop::SetXAttrRequest::MAY_CREATE | hadoop::SetXAttrRequest::MAY_REPLACE);
  return Call("setXAttr", request);
}

std::string SnapshotFixture::TagOf(const std::string& path) {
  const auto found = Must(Call<hadoop::XAttrs>("getXAttrs", At(path)));
  return found.xattrs().empty() ? "" : found.xattrs(0).value();
}

Result<void> SnapshotFixture::Sync(const OpenFile& file, std::int64_t length) {
  hadoop::FsyncRequest request;
  request.set_src(file.path);
  request.set_client(client_);
  request.set_file_id(file.id);
  request.set_last_block_length(length);
  RETURN_IF_ERROR(Call("fsync", request));
  return {};
}

Result<void> SnapshotFixture::Extend(const std::string& path, std::uint64_t bytes) {
  ASSIGN_OR_RETURN(OpenFile file, Append(path));
  if (!file.last || file.policy) RETURN_IF_ERROR(AddBlock(file));
  Fill(file, file.last->b().num_bytes() + bytes);
  EXPECT_TRUE(Must(Complete(file)));
  return {};
}

Names SnapshotFixture::KeysIn(Table table) {
  Names keys;
  const std::string prefix = TableKey(table);
  Must(names_->store().latest().Scan(prefix, prefix, [&](std::string_view key, auto /*row*/) {
    keys.emplace_back(key);
    return Result<bool>(true);
  }));
  return keys;
}

void SnapshotFixture::AwaitCalm() {
  ASSERT_TRUE(ServeUntil(
      [&] { return KeysIn(Table::kGarbage).empty() && KeysIn(Table::kOrphans).empty(); }));
}

void SnapshotFixture::ExpectNoHistory() {
  AwaitCalm();
  using enum Table;
  for (const Table table : {kHistory, kHoldings, kHeldUsage, kSnapshotNames, kSnapshotOrder}) {
    EXPECT_THAT(KeysIn(table), testing::IsEmpty()) << static_cast<char>(table);
  }
  const proto::NamespaceCounters counters = Must(ReadCounters(names_->store().latest()));
  EXPECT_EQ(counters.snapshots() + counters.deleted_snapshots(), 0);
  EXPECT_EQ(counters.replicated_blocks() + counters.block_groups(), KeysIn(kBlocks).size());
}

}  // namespace weft::namenode::test
