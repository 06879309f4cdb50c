#pragma once

#include <cstdint>
#include <memory>

#include "common/clock.h"
#include "namenode/blocks/block_manager.h"
#include "namenode/namespace/inode.h"
#include "namenode/namespace/leases.h"
#include "namenode/namespace/settings.h"
#include "namenode/namespace/users.h"
#include "namenode/store/rows.h"

namespace weft::namenode {

class Recoveries;

/// What operations use besides rows.
struct Services {
  const Settings& settings;
  const Clock& clock;
  const std::string& pool_id;
  BlockManager& blocks;
  Leases& leases;
  Recoveries& recoveries;
};

/// One consistent state of the namespace, as one caller meets it. It lasts for one operation.
class View {
 public:
  View(const Rows& rows, const Services& services, const Caller& caller)
      : rows_(rows), services_(services), caller_(caller), now_(services.clock.UnixMillis()) {}
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  virtual ~View() = default;

  /// Those of a snapshot, if the path that was last resolved leads into one.
  const Rows& rows() const { return past_ ? *past_ : rows_; }
  const Rows& present() const { return rows_; }
  bool in_snapshot() const { return past_ != nullptr; }
  const Caller& caller() const { return caller_; }
  const Settings& settings() const { return services_.settings; }
  const std::string& pool_id() const { return services_.pool_id; }
  BlockManager& blocks() const { return services_.blocks; }
  Leases& leases() const { return services_.leases; }
  /// The time of the operation, as inodes store it.
  std::int64_t now() const { return now_; }

  // For resolving paths.

  /// Null returns to the present.
  void LookBack(std::unique_ptr<const Rows> past) { past_ = std::move(past); }
  virtual bool may_change() const { return false; }
  /// Hears of each path that the operation resolves.
  virtual void OnResolved(const Path& /*path*/) {}

 private:
  const Rows& rows_;
  std::unique_ptr<const Rows> past_;
  const Services& services_;
  const Caller& caller_;
  std::int64_t now_;
};

}  // namespace weft::namenode
