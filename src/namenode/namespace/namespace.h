#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "namenode/namespace/catalog.h"
#include "namenode/namespace/housekeeper.h"
#include "namenode/namespace/sequencer.h"
#include "namenode/store/name_directory.h"

namespace weft::namenode {

/// The open namespace, with its store, journal and block manager. Thread-safe.
class Namespace final : private Sequencer::Observer {
 public:
  /// Returns without waiting for the journal. `disk` and `clock` must outlive the result.
  static Result<std::unique_ptr<Namespace>> Open(const Config& config, Disk& disk,
                                                 const Clock& clock);
  /// No call may be running. Those that are waiting fail.
  ~Namespace() override;

  /// Gives `read` a view of the committed state, on this thread unless recovery is still under way;
  /// or gives `refuse` the reason why there is none.
  void Read(Caller caller, std::function<void(View&)> read,
            std::function<void(const Error&)> refuse);
  void Write(Change change) { sequencer_->Submit(std::move(change)); }

  bool serving() const { return sequencer_->serving(); }
  Users& users() { return *users_; }
  BlockManager& blocks() { return *blocks_; }

 private:
  Namespace(NameDirectory directory, Settings settings, const Clock& clock)
      : directory_(std::move(directory)), settings_(std::move(settings)), leases_(clock) {}

  Result<void> Assemble(const Config& config, Disk& disk, const Clock& clock);
  void ReadNow(const Caller& caller, const std::function<void(View&)>& read) const;

  Result<void> OnRecovered(Epoch epoch) override;
  void OnApplied(const proto::NamespaceEdit& edit) override;

  NameDirectory directory_;
  const Settings settings_;
  Leases leases_;
  proto::NamespaceIdentity identity_;
  std::unique_ptr<Users> users_;
  std::unique_ptr<Store> store_;
  std::optional<Catalog> catalog_;
  std::unique_ptr<BlockManager> blocks_;
  std::optional<Services> services_;
  std::optional<Sequencer> sequencer_;
  std::optional<Housekeeper> housekeeper_;
};

}  // namespace weft::namenode
