#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "namenode/namespace/policy_wishes.h"
#include "namenode/tiering/migration.h"

namespace weft::namenode {

/// Carries out the wishes of satisfyStoragePolicy on the active NameNode. Only their rows last, so
/// after a restart or a failover each begins again. For one thread at a time.
class Satisfier {
 public:
  explicit Satisfier(Namespace& names) : names_(names) {}

  /// Does a slice of each wish's work; true if there is more to do at once.
  Result<bool> Step(const fsck::Errand& errand);
  /// Drops all work.
  void Forget();

 private:
  struct Wish {
    std::uint64_t number = 0;
    std::unique_ptr<Migration> migration{};
    std::int64_t retries = 0;
    Instant rests_until = Instant::min();
  };

  Result<void> Load(const fsck::Errand& errand);
  /// For one whose migration has ended. False if it is to be tried again.
  bool Conclude(InodeId top, Wish& wish) const;

  Namespace& names_;
  std::map<InodeId, Wish> wishes_;
  std::uint64_t last_number_ = 0;
};

}  // namespace weft::namenode
