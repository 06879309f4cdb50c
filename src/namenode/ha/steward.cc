#include "namenode/ha/steward.h"

#include "common/log.h"
#include "namenode/checkpoint/peer_copy.h"

namespace weft::namenode {
namespace {

constexpr std::chrono::milliseconds kStewardPeriod{250};

}  // namespace

TxId PurgePoint(TxId flushed, std::span<const Peer> peers, std::uint64_t retained) {
  const TxId oldest_retained(flushed.value() - std::min(flushed.value(), retained));
  TxId point = flushed;
  for (const Peer& peer : peers) {
    const bool follows = peer.state && peer.state->fault().empty();
    point = std::min(point, follows ? peer.flushed : std::max(peer.flushed, oldest_retained));
  }
  return point;
}

Steward::Steward(const Ensemble& ensemble, Namespace& names, Peers& peers, Roles& roles)
    : ensemble_(ensemble),
      names_(names),
      peers_(peers),
      roles_(roles),
      task_("nn-steward", kStewardPeriod, [this] {
        const Result<void> tended = Tend();
        if (tended || tended.error().message() == last_complaint_) return;
        last_complaint_ = tended.error().message();
        LogWarning("{}", last_complaint_);
      }) {}

Result<void> Steward::Tend() {
  const bool has_peers = !ensemble_.peers.empty();
  if (has_peers && names_.needs_checkpoint()) {
    const auto started = std::chrono::steady_clock::now();
    if (started < next_copy_) return {};
    Result<void> copied = CopyCheckpoint();
    if (copied) return {};
    if (copied.error().code() == Code::kAlreadyExists) {
      next_copy_ = std::chrono::steady_clock::time_point::max();
      names_.standing().SetFault(copied.error());
      return copied;
    }
    // A copy that fails late must not keep a peer busy all the time.
    next_copy_ = started + 5 * (std::chrono::steady_clock::now() - started);
    return copied.error().While("Waiting for a peer's checkpoint");
  }
  const Epoch term = names_.standing().term();
  if (!names_.standing().Serves(term)) return {};
  const Position point{
      .epoch = term,
      .txid = PurgePoint(names_.flushed(), peers_.LastKnown(), ensemble_.retained_edits)};
  if (std::exchange(purged_, point) != point) names_.standing().journal().Purge(point.txid);

  if (has_peers && ensemble_.automatic_failover && !names_.sequencer().CheckStore()) {
    return roles_.BecomeStandby();
  }
  return {};
}

Result<void> Steward::CopyCheckpoint() {
  if (!installed_) {
    const std::vector<Address> addresses = Nameservice{.name_nodes = ensemble_.peers}.Addresses();
    ASSIGN_OR_RETURN(
        proto::NamespaceIdentity identity,
        FetchFromPeers(names_.directory(), addresses, names_.store().applied(), stop_.get_token()));
    RETURN_IF_ERROR(InstallFetched(names_.directory(), names_.store(), identity));
    LogInfo("Copied a peer's namespace, up to txid {}", names_.store().applied().txid);
    installed_ = std::move(identity);
  }
  RETURN_IF_ERROR(names_.Resume(*installed_));
  installed_.reset();
  return {};
}

}  // namespace weft::namenode
