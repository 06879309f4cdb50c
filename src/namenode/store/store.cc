#include "namenode/store/store.h"

#include <absl/container/flat_hash_set.h>
#include <rocksdb/snapshot.h>
#include <rocksdb/write_batch.h>

#include <atomic>

#include "common/bytes.h"
#include "daemon/rocks.h"
#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

constexpr std::size_t kTxIdBytes = sizeof(std::uint64_t);

std::string WithTxId(TxId txid, std::string_view row) {
  std::string value;
  value.reserve(kTxIdBytes + row.size());
  AppendBigEndian(txid.value(), value);
  value.append(row);
  return value;
}

class RocksRows final : public Rows {
 public:
  RocksRows(rocksdb::DB& db, const rocksdb::Snapshot* snapshot)
      : db_(db), snapshot_(&db, snapshot) {
    options_.snapshot = snapshot;
  }

  Result<std::optional<std::string>> Get(std::string_view key) const override {
    std::string value;
    const rocksdb::Status status = db_.Get(options_, key, &value);
    if (status.IsNotFound()) return std::nullopt;
    RETURN_IF_ERROR(FromRocks(status, "reading the namespace"));
    if (value.size() < kTxIdBytes) return Damaged(key, "cut short");
    value.erase(0, kTxIdBytes);
    return value;
  }

  Result<void> Scan(std::string_view prefix, std::string_view from,
                    const Visitor& visit) const override {
    Result<bool> going = true;
    const auto visit_value = [&](std::string_view key, std::string_view value) {
      going = value.size() < kTxIdBytes ? Damaged(key, "cut short")
                                        : visit(key, value.substr(kTxIdBytes));
      return going && *going;
    };
    RETURN_IF_ERROR(ScanRocks(db_, prefix, from, visit_value, options_.snapshot));
    RETURN_IF_ERROR(going);
    return {};
  }

 private:
  rocksdb::DB& db_;
  rocksdb::ManagedSnapshot snapshot_;
  rocksdb::ReadOptions options_;
};

class RocksStore final : public Store {
 public:
  RocksStore(std::unique_ptr<rocksdb::DB> db, TxId applied)
      : db_(std::move(db)), latest_(*db_, nullptr), applied_(applied) {}

  const Rows& latest() const override { return latest_; }

  std::unique_ptr<Rows> Snapshot() const override {
    return std::make_unique<RocksRows>(*db_, db_->GetSnapshot());
  }

  Result<void> Apply(std::span<const NumberedEdit* const> edits) override {
    constexpr std::string_view kActivity = "storing the namespace";
    rocksdb::WriteBatch batch;
    // Edits of one group often rewrite the same directory and counters; only the newest is stored.
    absl::flat_hash_set<std::string_view> stored;
    for (std::size_t left = edits.size(); left > 0; --left) {
      const NumberedEdit* numbered = edits[left - 1];
      for (int i = numbered->edit.changes_size() - 1; i >= 0; --i) {
        const auto& change = numbered->edit.changes(i);
        if (!stored.insert(change.key()).second) continue;
        RETURN_IF_ERROR(FromRocks(
            change.has_row() ? batch.Put(change.key(), WithTxId(numbered->txid, change.row()))
                             : batch.Delete(change.key()),
            kActivity));
      }
    }
    const TxId last = edits.back()->txid;
    RETURN_IF_ERROR(FromRocks(batch.Put(TableKey(Table::kApplied), WithTxId(last, {})), kActivity));

    rocksdb::WriteOptions options;
    options.disableWAL = true;
    if (const Result<void> written = WriteRocks(*db_, options, batch); !written) {
      return written.error().While(kActivity);
    }
    applied_ = last;
    return {};
  }

  TxId applied() const override { return applied_; }

  Result<TxId> Flush() override {
    const TxId flushed = applied_;
    RETURN_IF_ERROR(FromRocks(db_->Flush({}), "flushing the namespace"));
    return flushed;
  }

 private:
  std::unique_ptr<rocksdb::DB> db_;
  RocksRows latest_;
  std::atomic<TxId> applied_;
};

rocksdb::Options NamespaceOptions(std::size_t memory_bytes) {
  rocksdb::Options options = RocksOptions(memory_bytes);
  // Each create looks for a name that is not there, and most lookups for rows that were flushed.
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.02;
  return options;
}

}  // namespace

Result<void> CheckNamespaceVersion(std::uint32_t version, std::string_view what) {
  if (version <= kNamespaceVersion) return {};
  return Fail(Code::kUnsupported, "{} has format version {}, and this Weft reads only up to {}",
              what, version, kNamespaceVersion);
}

Result<void> Store::Create(const std::string& directory, const proto::NamespaceEdit& first) {
  ASSIGN_OR_RETURN(auto db, OpenRocks(NamespaceOptions(16 * kMiB), directory));
  RocksStore store(std::move(db), TxId());
  const NumberedEdit numbered{.txid = TxId(), .edit = first};
  RETURN_IF_ERROR(store.Apply(std::array{&numbered}));
  RETURN_IF_ERROR(store.Flush());
  return {};
}

Result<std::unique_ptr<Store>> Store::Open(const std::string& directory, std::size_t memory_bytes) {
  rocksdb::Options options = NamespaceOptions(memory_bytes);
  // An empty namespace in place of a lost one would have every replica deleted.
  options.create_if_missing = false;
  ASSIGN_OR_RETURN(auto db, OpenRocks(options, directory));

  const std::string key = TableKey(Table::kApplied);
  std::string value;
  RETURN_IF_ERROR(FromRocks(db->Get({}, key, &value), "reading the namespace's last txid"));
  if (value.size() < kTxIdBytes) return Rows::Damaged(key, "cut short");
  const TxId applied(LoadBigEndian<std::uint64_t>(AsBytes(value).data()));
  return std::make_unique<RocksStore>(std::move(db), applied);
}

}  // namespace weft::namenode
