#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "common/bytes.h"
#include "common/ids.h"
#include "namenode/store/rows.h"
#include "weft/namespace.pb.h"

namespace weft::namenode {

/// Of the name directory, its rows and the edits in the journal.
inline constexpr std::uint32_t kNamespaceVersion = 1;

/// The memory of a store that is opened only to be made, checked or copied.
inline constexpr std::size_t kOfflineStoreBytes = 16 * kMiB;

/// Refuses what a newer Weft wrote.
Result<void> CheckNamespaceVersion(std::uint32_t version, std::string_view what);

struct NumberedEdit {
  Position position;
  proto::NamespaceEdit edit;
};

void AddChange(const std::string& key, const std::string& row, proto::NamespaceEdit& edit);

Result<proto::NamespaceCounters> ReadCounters(const Rows& rows);

/// The rows as one edit left them.
class StoredRows : public Rows {
 public:
  virtual Position applied() const = 0;
  /// As Get, but fails with kTimeout instead of reading from the disk.
  virtual Result<std::optional<std::string>> GetResident(std::string_view key, Heat heat) const = 0;
};

/// The committed namespace. It keeps no log of its own: a crash takes it back to the last flush,
/// and the journal holds the rest. Thread-safe.
class Store {
 public:
  /// Makes a new store that holds the rows of `first`. Durable on return.
  static Result<void> Create(const std::string& directory, const proto::NamespaceEdit& first);
  static Result<std::unique_ptr<Store>> Open(const std::string& directory,
                                             std::size_t memory_bytes);

  /// Flushes, if it can.
  virtual ~Store() = default;

  /// Each read sees the latest rows.
  virtual const Rows& latest() const = 0;
  /// Every read sees the rows as they are now. Cheap. It must not outlive the store.
  virtual std::shared_ptr<const StoredRows> Snapshot() const = 0;

  /// The one way in which rows change, live and in replay: all of the edits or none. One caller at
  /// a time, in txid order.
  virtual Result<void> Apply(std::span<const NumberedEdit* const> edits) = 0;
  virtual Position applied() const = 0;

  /// Returns a txid up to which every edit is now durable here.
  virtual Result<TxId> Flush() = 0;

  /// Makes `directory`, which must not exist, a store that holds at least what is applied now,
  /// without holding up other calls. On the same file system its tables are hard links.
  virtual Result<void> SaveCheckpoint(const std::string& directory) = 0;

  /// Exchanges this store's directory with `directory`, a durable store on the same file system,
  /// in one durable step. Not during Apply. It waits for snapshots to be released, and reads fail
  /// with kRetryLater meanwhile. If `directory` cannot be opened, nothing changes.
  virtual Result<void> Replace(const std::string& directory) = 0;
};

}  // namespace weft::namenode
