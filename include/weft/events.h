#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "weft/acls.h"
#include "weft/api.h"
#include "weft/file_system.h"
#include "weft/result.h"
#include "weft/types.h"
#include "weft/xattrs.h"

namespace weft {

/// What can happen to the namespace. Paths are as they were at the time.
namespace event {

struct Created {
  std::string path;
  FileType type = FileType::kFile;
  FileTime time;
  std::string owner;
  std::string group;
  std::uint16_t mode = 0;
  int replication = 0;
  std::uint64_t block_bytes = 0;
  bool overwrote = false;
  bool striped = false;
};

struct Closed {
  std::string path;
  std::optional<std::uint64_t> length;  ///< Unknown after a concat.
  FileTime time;
};

struct Appended {
  std::string path;
  bool new_block = false;
};

struct Truncated {
  std::string path;
  std::uint64_t length = 0;
  FileTime time;
};

struct Renamed {
  std::string path;
  std::string new_path;
  FileTime time;
};

struct Deleted {
  std::string path;
  FileTime time;
};

/// Holds only what was set.
struct Changed {
  std::string path;
  std::optional<FileTime> modified{};
  std::optional<FileTime> accessed{};
  std::optional<int> replication{};
  std::optional<std::string> owner{};
  std::optional<std::string> group{};
  std::optional<std::uint16_t> mode{};
  std::optional<std::vector<AclEntry>> acl{};  ///< Empty if it was removed.
  XattrMap xattrs_set{};
  std::vector<std::string> xattrs_removed{};
};

/// The NameNode no longer has the edits from this txid to that of the batch.
struct Missed {
  std::uint64_t first_txid = 0;
};

}  // namespace event

using Event = std::variant<event::Created, event::Closed, event::Appended, event::Truncated,
                           event::Renamed, event::Deleted, event::Changed, event::Missed>;

/// The events of one edit.
struct EventBatch {
  std::uint64_t txid = 0;
  std::vector<Event> events;
};

/// Every change to the namespace, in order, as HDFS's inotify tells them. It takes a superuser, and
/// follows failovers. After a failure it goes on where it was. Not thread-safe.
class WEFT_API EventStream {
 public:
  /// Starts with the next change.
  static Result<EventStream> FromNow(const FileSystem& fs);
  /// Starts after the batch with that txid, or after a position().
  static EventStream After(const FileSystem& fs, std::uint64_t txid) { return {fs, txid}; }

  /// Nothing if there is no batch within that time.
  Result<std::optional<EventBatch>> Poll(std::chrono::milliseconds patience = {});
  /// Waits for a batch. Nothing only once `stop` is requested.
  Result<std::optional<EventBatch>> Take(const std::stop_token& stop = {});

  /// All events up to this txid have been returned.
  std::uint64_t position() const { return ready_.empty() ? fetched_ : returned_; }
  /// How many edits lay beyond position() when the NameNode last sent any.
  std::uint64_t edits_behind() const { return newest_ > position() ? newest_ - position() : 0; }

 private:
  EventStream(FileSystem fs, std::uint64_t txid)
      : fs_(std::move(fs)), fetched_(txid), returned_(txid) {}

  Result<std::optional<EventBatch>> Await(std::chrono::steady_clock::time_point deadline,
                                          const std::stop_token& stop);
  /// False if the NameNode has no further edit.
  Result<bool> Fetch();

  FileSystem fs_;
  std::uint64_t fetched_;
  std::uint64_t returned_;  // The txid of the last batch.
  std::uint64_t newest_ = 0;
  std::deque<EventBatch> ready_;
};

}  // namespace weft
