#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/write/open_file.h"
#include "weft/ec_policy.h"

namespace weft::client {

/// The pipelines of one block group, a DataNode each. A lost one is never replaced: its block is
/// left for the cluster to rebuild. One that has restarted and missed nothing is taken back. Calls
/// fail once more are lost than there are parity blocks.
class GroupStreams {
 public:
  GroupStreams(OpenFile& file, const EcPolicy& policy)
      : file_(file), policy_(policy), streams_(policy.width()) {}

  /// Allocates the group, and creates those of its blocks that the first stripe reaches.
  Result<void> Open(std::uint64_t first_stripe_bytes);
  /// Recovers from what has happened since the last stripe, while nothing is missed yet.
  Result<void> BeginStripe();
  void Send(int index, ByteView packet);
  /// Notes that a stripe has been sent to every block, and recovers from any loss during it.
  Result<void> EndStripe(std::uint64_t stripe_bytes);
  /// On success the surviving blocks are finalized, and the file has been told.
  Result<void> Close();

  /// Whether one of its DataNodes has restarted. Others may follow, so the group had better end
  /// before their losses add up.
  bool SawRestart();

  std::uint64_t length() const { return group_.num_bytes(); }

 private:
  enum class Comeback : std::uint8_t { kNone, kAwaited, kDue, kTried };

  /// With neither a pipeline nor a loss, the block is empty and is never created.
  struct Stream {
    PipelineSetup setup;
    std::unique_ptr<Pipeline> pipeline;
    std::optional<Error> loss;
    Comeback comeback = Comeback::kNone;
  };

  Result<void> Connect(const std::vector<int>& indices);
  Result<void> Settle();
  Result<void> Restamp();
  Result<void> AwaitAll();
  Result<void> CountLosses();
  void NoteFailure(Stream& stream, const Error& cause);
  std::vector<int> Survivors() const;
  /// Each lost block, with its cause.
  std::vector<std::string> Losses() const;

  OpenFile& file_;
  const EcPolicy& policy_;
  hadoop::ExtendedBlock group_;
  std::vector<Stream> streams_;
  bool short_of_nodes_ = false;
  bool saw_restart_ = false;
  bool sent_last_ = false;
  Instant next_probe_;
  /// A lost block may lie, short, on its DataNode under the group's present stamp.
  bool needs_new_stamp_ = false;
};

}  // namespace weft::client
