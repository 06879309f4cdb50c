#include "namenode/namespace/edit.h"

#include "namenode/store/keys.h"
#include "namenode/store/store.h"

namespace weft::namenode {
namespace {

// Where Hadoop starts counting.
constexpr std::int64_t kLastReservedBlockId = 1 << 30;
constexpr std::uint64_t kLastReservedStamp = 1000;

}  // namespace

void Edit::Put(std::string key, const google::protobuf::MessageLite& row) {
  row.SerializeToString(changes_.ChangeOf(std::move(key)).mutable_row());
}

void Edit::Put(const Inode& inode) {
  meets_quota_ = meets_quota_ || inode.row.directory().has_quota();
  Put(EntryKey(inode.parent, inode.name), inode.row);
}

void Edit::PutBytes(std::string key, std::string row) {
  changes_.ChangeOf(std::move(key)).set_row(std::move(row));
}

void Edit::Remove(std::string key) { changes_.ChangeOf(std::move(key)).clear_row(); }

proto::NamespaceCounters& Edit::ChangeCounters() {
  return changed_counters_ ? *changed_counters_ : changed_counters_.emplace(first_counters_);
}

void Edit::DropChanges() {
  changes_.Take();
  changed_counters_.reset();
  dropped_prefixes_.clear();
  events_.clear();
  effects_.clear();
}

Result<void> Edit::AwaitReports(const BlockRow& block) {
  if (history_.waited_for_reports) return {};
  awaited_block_ = block;
  return Fail(Code::kRetryLater, "DataNodes have yet to report blk_{}", block.id);
}

Result<void> Edit::Check(SubtreeCheck check) {
  if (history_.checked_subtree == check.root) return {};
  wanted_check_ = std::move(check);
  return Fail(Code::kRetryLater, "inode {} has yet to be checked", wanted_check_->root);
}

Result<proto::Usage> Edit::Count(InodeId root,
                                 std::function<Result<proto::Usage>(const Rows&)> count) {
  const auto& known = history_.counted_subtree;
  if (known && known->first == root) return known->second;
  const auto counted = std::make_shared<proto::Usage>();
  wanted_check_ = {.root = root,
                   .run = [counted, count = std::move(count)](View& view) -> Result<void> {
                     ASSIGN_OR_RETURN(*counted, count(view.rows()));
                     return {};
                   },
                   .counted = counted};
  return Fail(Code::kRetryLater, "inode {} has yet to be counted", root);
}

void Edit::OnResolved(const Path& path) {
  paths_.push_back(path.Text());
  for (const Inode& inode : path.inodes) {
    visited_.push_back(inode.id());
    meets_quota_ = meets_quota_ || inode.row.directory().has_quota();
  }
  if (!keeps_history() || size() > 0) return;
  // These are the rows that most operations change, and that need not be read again.
  const Inode& last = path.last();
  if (last.row.since() == counters().era()) fresh_keys_.push_back(EntryKey(last.parent, last.name));
  if (!path.exists()) {
    fresh_keys_.push_back(EntryKey(last.id(), path.names[path.inodes.size() - 1]));
  }
}

bool Edit::IsKnownFresh(std::string_view key) const {
  return std::ranges::find(fresh_keys_, key) != fresh_keys_.end();
}

bool Edit::PassesThrough(const std::set<InodeId>& directories) const {
  return std::ranges::any_of(visited_, [&](InodeId id) { return directories.contains(id); });
}

proto::NamespaceEdit Edit::Finish(std::string_view operation) {
  if (changed_counters_) Put(TableKey(Table::kCounters), *changed_counters_);
  proto::NamespaceEdit edit = changes_.Take();
  edit.set_version(kNamespaceVersion);
  for (std::string& prefix : dropped_prefixes_) edit.add_dropped_prefixes(std::move(prefix));
  edit.set_operation(std::string(operation));
  for (std::string& path : paths_) edit.add_paths(std::move(path));
  for (std::string& event : events_) edit.add_events(std::move(event));
  edit.set_time(now());
  return edit;
}

proto::NamespaceEdit FirstEdit(const Settings& settings, const Clock& clock) {
  proto::Inode root;
  root.set_id(kRootId.value());
  root.set_owner(settings.superuser);
  root.set_group(settings.supergroup);
  root.set_mode(0755);
  root.set_modified(clock.UnixMillis());
  root.mutable_directory();

  proto::NamespaceCounters counters;
  counters.set_last_inode_id(kRootId.value());
  counters.set_inodes(1);
  counters.set_last_block_id(kLastReservedBlockId);
  counters.set_last_stamp(kLastReservedStamp);

  proto::NamespaceEdit edit;
  AddChange(EntryKey(InodeId()), root.SerializeAsString(), edit);
  AddChange(TableKey(Table::kCounters), counters.SerializeAsString(), edit);
  return edit;
}

}  // namespace weft::namenode
