#pragma once

#include <span>

#include "namenode/namespace/standing.h"
#include "namenode/store/store.h"

namespace weft::namenode {

/// Told of committed state, one call at a time, before any client is.
class StateWatcher {
 public:
  virtual ~StateWatcher() = default;

  /// For how many of the newest edits the store is to keep inotify's events.
  virtual std::uint64_t edits_with_events() const = 0;

  /// The store holds all edits before the one that begins this upgrade, and no other.
  virtual void BeforeUpgrade(const proto::RollingUpgrade& /*upgrade*/) {}
  /// The store holds this edit.
  virtual void OnApplied(const proto::NamespaceEdit& edit) = 0;
  /// The store holds every committed edit, and no change has been planned yet.
  virtual Result<void> OnPromoted(Epoch epoch) = 0;
  virtual void OnDemoted() = 0;
};

/// How committed edits, at least one, take effect in every role. One caller at a time.
Result<void> ApplyEdits(std::span<const NumberedEdit* const> edits, Store& store,
                        Standing& standing, StateWatcher& watcher);

}  // namespace weft::namenode
