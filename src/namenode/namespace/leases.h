#pragma once

#include <chrono>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/clock.h"
#include "namenode/store/keys.h"

namespace weft::namenode {

/// After this long without a renewal, another client may have the file closed. Clients assume it.
inline constexpr std::chrono::seconds kLeaseSoftLimit{60};

/// Holds the lease of each file under recovery. It is Hadoop's name for the NameNode as a holder.
inline constexpr std::string_view kRecoveryHolder = "HDFS_NameNode";

/// When each writer was last heard from. It mirrors the committed lease rows; renewals are not
/// stored, so a promotion renews every lease. Thread-safe.
class Leases {
 public:
  explicit Leases(const Clock& clock) : clock_(clock) {}

  /// Also renews the holder's other leases.
  void Add(const Lease& lease);
  void Remove(const Lease& lease);
  void Clear();
  /// Does nothing for a client without open files.
  void Renew(const std::string& holder);
  void RenewAll();

  /// False for an unknown holder, whose first lease may be just about to commit.
  bool SilentFor(const std::string& holder, Duration limit) const;
  std::vector<InodeId> FilesOfHoldersSilentFor(Duration limit) const;

  struct Counts {
    std::size_t holders = 0;
    std::size_t files = 0;
  };
  Counts counts() const;

 private:
  struct Holder {
    Instant renewed;
    std::set<InodeId> files;
  };

  const Clock& clock_;
  mutable std::mutex mutex_;  // Guards the two below.
  std::unordered_map<std::string, Holder> holders_;
  std::size_t files_ = 0;
};

}  // namespace weft::namenode
