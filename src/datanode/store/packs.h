#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "datanode/store/index.h"

namespace weft::datanode {

/// One disk's append-only files of small, finalized replicas. Thread-safe.
class Packs {
  class Appendable;

 public:
  /// A record that no row refers to yet. Its pack stays while this lives; from then on the record
  /// is garbage unless its row was committed.
  class Pending {
   public:
    Pending(Packs& packs, std::shared_ptr<Appendable> pack, PackPlace place);
    Pending(Pending&&) = default;
    ~Pending();

    const PackPlace& place() const { return place_; }
    /// Shares its sync with other records. Once one has failed, the pack takes no more records.
    Result<void> Sync() const;

   private:
    friend class Packs;
    Region region() const;

    Packs& packs_;
    std::shared_ptr<Appendable> pack_;
    PackPlace place_;
  };

  Packs(Disk& disk, std::string directory, ReplicaIndex& index, std::uint64_t max_pack_bytes);

  Result<Pending> Add(const ReplicaLabel& label, const Regions& from);
  Result<Pending> Add(const ReplicaLabel& label, ByteView data, ByteView sums);
  Result<std::string> ReadRecord(const PackPlace& record);
  /// Adds a record of another pack as it is, so that any damage stays detectable.
  Result<Pending> AddRecord(std::string_view record);
  Result<Regions> Open(const PackPlace& record, const Content& content);
  std::string PathOf(std::uint64_t pack) const;

  /// Records of this pack are leaving for another disk. For a few seconds it then counts as being
  /// emptied, and to compact it would copy what is about to go.
  void NoteDeparture(std::uint64_t pack);
  bool IsBeingEmptied(std::uint64_t pack);

  /// The packs that are worth compacting, those with the fewest live bytes first. One thread at a
  /// time calls this and the two below.
  std::vector<std::uint64_t> Wasteful();
  /// Has the pack take no more records. True once none is pending in it.
  bool Seal(std::uint64_t pack);
  /// For a sealed pack that no row refers to.
  Result<void> Remove(std::uint64_t pack);

 private:
  struct Entry {
    /// The bytes that are live or garbage, not pending; for an older process's pack, unknown until
    /// Wasteful measures it.
    std::optional<std::uint64_t> settled_bytes;
    std::weak_ptr<Appendable> appendable;
    std::chrono::steady_clock::time_point emptied_until{};
  };

  Result<Pending> Reserve(std::uint64_t bytes);
  Result<std::shared_ptr<Appendable>> StartPack();
  std::uint64_t MeasurePack(std::uint64_t pack);

  Disk& disk_;
  const std::string directory_;
  ReplicaIndex& index_;
  const std::uint64_t max_pack_bytes_;

  std::mutex append_mutex_;  // Guards the three below; taken before entries_mutex_.
  std::shared_ptr<Appendable> current_;
  std::uint64_t current_end_ = 0;
  std::uint64_t next_pack_ = 1;

  std::mutex entries_mutex_;  // Guards entries_.
  std::map<std::uint64_t, Entry> entries_;
};

}  // namespace weft::datanode
