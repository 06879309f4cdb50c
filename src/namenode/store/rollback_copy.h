#pragma once

#include <memory>
#include <optional>

#include "namenode/store/name_directory.h"
#include "namenode/store/store.h"

namespace weft::namenode {

/// The namespace as it was just before a rolling upgrade was prepared, in `rollback/` of the name
/// directory. The caller holds that directory's lock.
class RollbackCopy {
 public:
  struct Opened {
    /// Of the upgrade.
    std::int64_t started = 0;
    proto::NamespaceIdentity identity;
    std::unique_ptr<Store> store;
  };

  explicit RollbackCopy(const NameDirectory& directory)
      : directory_(directory), path_(directory.path() + "/rollback") {}

  /// Replaces any other. Durable on return; a crash leaves it whole or absent.
  Result<void> Save(const proto::RollingUpgrade& upgrade, const proto::NamespaceIdentity& identity,
                    Store& store) const;
  Result<bool> IsFor(std::int64_t started) const;
  /// Removes it unless it belongs to `current`.
  Result<void> KeepOnlyFor(const std::optional<proto::RollingUpgrade>& current) const;
  /// kNotFound if there is none.
  Result<Opened> Open() const;

 private:
  std::string PathFor(std::int64_t started) const;

  const NameDirectory& directory_;
  const std::string path_;
};

}  // namespace weft::namenode
