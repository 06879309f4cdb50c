#include <algorithm>
#include <vector>

#include "sim/model/cluster.h"

namespace weft::sim {
namespace {

using quorum::Request;

constexpr Duration kLongestFault = 2500ms;

// Strikes at random. Each run uses its own few kinds of fault, since all at once would leave the
// cluster too little time to get anywhere.
class Storm {
 public:
  explicit Storm(Cluster& cluster) : cluster_(cluster), world_(cluster.world()) {}

  void Run() {
    ChooseFaults();
    const auto gap = world_.OneOf<Duration>({300ms, 600ms, 1200ms});
    const Duration end = world_.now() + world_.Between(1s, 6s);
    ChangeWeather();
    while (world_.now() < end && !world_.violation()) {
      // The moments around an election are the most delicate, and too short to be hit by chance.
      const NameNode* writer = cluster_.Writer();
      world_.RunUntil(world_.Spread(gap), [&] { return cluster_.Writer() != writer; });
      world_.RunFor(world_.Spread(10ms));
      (this->*faults_[world_.Below(faults_.size())])();
    }
    cluster_.Heal();
    cluster_.AnyNameNode().SetStance(quorum::Stance::kCandidate);
    cluster_.ExpectRecovery();
  }

 private:
  using Fault = void (Storm::*)();

  void ChooseFaults() {
    faults_ = {&Storm::CrashNameNode, &Storm::Resign, &Storm::CrashInSync};
    for (const Fault fault : {&Storm::CrashVoter,     &Storm::CrashAllVoters, &Storm::PauseNameNode,
                              &Storm::PauseVoter,     &Storm::Isolate,        &Storm::BlockLink,
                              &Storm::Split,          &Storm::ChangeWeather,  &Storm::Drift,
                              &Storm::StallDisk,      &Storm::StallListener,  &Storm::FillDisk,
                              &Storm::LoseData,       &Storm::LoseData,       &Storm::Resign,
                              &Storm::Abort,          &Storm::ChangeStance,   &Storm::ChangeLease,
                              &Storm::WakeInElection, &Storm::CutOffVoter,    &Storm::ChangeMember,
                              &Storm::ChangeMember}) {
      faults_.insert(faults_.end(), world_.OneOf({0, 0, 1, 3}), fault);
    }
  }

  Duration Span() { return world_.Spread(kLongestFault); }
  Network::Way AnyWay() { return cluster_.network().AnyWay(); }
  std::size_t AnyHost() { return world_.Below(cluster_.hosts().size()); }
  JournalNode& AnyVoter() {
    const auto& seats = cluster_.roster().all().back().seats();
    return cluster_.hosts()[HostAt(seats[static_cast<int>(world_.Below(seats.size()))].address())];
  }
  // Mostly the writer.
  NameNode& Target() {
    NameNode* writer = cluster_.Writer();
    return writer != nullptr && !world_.OneIn(3) ? *writer : cluster_.AnyNameNode();
  }

  void Restart(Process& process) {
    process.Crash();
    world_.After(Span(), [&process] { process.Start(); });
  }
  void Pause(Process& process) {
    process.Pause();
    world_.After(Span(), [&process] { process.Resume(); });
  }

  void CrashNameNode() { Restart(Target()); }
  void CrashVoter() { Restart(AnyVoter()); }
  void CrashAllVoters() {
    for (JournalNode& host : cluster_.hosts()) {
      host.Crash();
      world_.After(world_.Spread(100ms), [&host] { host.Start(); });
    }
  }
  // The one who crashes is the voter, or the NameNode that waits for it.
  void CrashInSync() {
    JournalNode& voter = AnyVoter();
    voter.OnNextSync([this, &voter] { world_.OneIn(3) ? CrashNameNode() : Restart(voter); });
  }
  void PauseNameNode() { Pause(Target()); }
  void PauseVoter() { Pause(AnyVoter()); }
  // The writer sleeps through its lease, and is back while a rival's promise is being stored.
  void WakeInElection() {
    NameNode* writer = cluster_.Writer();
    if (writer == nullptr) return;
    writer->Pause();
    world_.RunFor(800ms);
    JournalNode& voter = AnyVoter();
    voter.OnNextSync([this, writer, &voter] {
      writer->Resume();
      voter.StallUntil(world_.now() + world_.Spread(100ms));
    });
    world_.RunUntil(500ms, [&] { return writer->running(); });
    writer->Resume();
  }

  void Isolate() {
    const NameNode& node = Target();
    const Network::Way way = AnyWay();
    cluster_.Isolate(node, way, Span());
  }
  void BlockLink() {
    const NameNode& node = Target();
    const std::size_t host = AnyHost();
    const Network::Way way = AnyWay();
    cluster_.network().Block(node.index(), host, way, Span());
  }
  void CutOffVoter() {
    const std::size_t host = HostAt(AnyVoter().name());
    const Duration span = world_.Between(500ms, kLongestFault);
    for (const NameNode& node : cluster_.name_nodes()) {
      cluster_.network().Block(node.index(), host, Network::Way::kBoth, span);
    }
  }
  // Each NameNode keeps its own share of the voters.
  void Split() {
    const Duration span = world_.Between(500ms, kLongestFault);
    for (const NameNode& node : cluster_.name_nodes()) {
      for (std::size_t host = 0; host < cluster_.hosts().size(); ++host) {
        if (world_.Below(5) < 2) cluster_.network().Block(node.index(), host, AnyWay(), span);
      }
    }
  }
  void ChangeWeather() {
    cluster_.network().SetWeather(
        {.latency = world_.OneOf<Duration>({200us, 2ms, 2ms, 30ms}),
         .loss_odds = world_.OneOf<std::size_t>({0, 0, 100, 15}),
         .duplicate_odds = world_.OneOf<std::size_t>({0, 50, 10}),
         .delay_odds = world_.OneOf<std::size_t>({0, 0, 200, 25}),
         .hexed = world_.OneOf({Request::CALL_NOT_SET, Request::CALL_NOT_SET, Request::kPromise,
                                Request::kPromise, Request::kAppend, Request::kAppend,
                                Request::kRead, Request::kRenew, Request::kRelease})});
  }
  void Drift() {
    cluster_.Drift(Target());
    cluster_.Drift(AnyVoter());
  }

  void StallDisk() {
    JournalNode& voter = AnyVoter();
    voter.StallUntil(world_.now() + Span());
  }
  void StallListener() {
    NameNode& node = Target();
    node.StallUntil(world_.now() + Span());
  }
  void FillDisk() {
    JournalNode& voter = AnyVoter();
    world_.Trace("{}: disk is full", voter.name());
    voter.storage().SetFull(true);
    world_.After(Span(), [&voter] { voter.storage().SetFull(false); });
  }

  std::optional<std::size_t> Leaver() {
    for (const NameNode& node : cluster_.name_nodes()) {
      if (node.leaver()) return node.leaver();
    }
    return std::nullopt;
  }

  void LoseData() {
    JournalNode& voter = AnyVoter();
    Storage& storage = voter.storage();
    if (!cluster_.roster().Tolerates(HostAt(voter.name()), Leaver())) return;
    const bool unnoticed = !storage.syncing() && world_.OneIn(6);
    if (!unnoticed) Restart(voter);
    world_.Trace("{}: loses data", voter.name());
    const auto loss =
        unnoticed ? world_.OneOf({&Storage::Wipe, &Storage::RotOldBatch})
                  : world_.OneOf({&Storage::Wipe, &Storage::Wipe, &Storage::RotLastBatch,
                                  &Storage::RotLastBatch, &Storage::Damage, &Storage::RotOldBatch});
    (storage.*loss)();
  }

  void Resign() {
    NameNode* writer = cluster_.Writer();
    if (writer == nullptr || !writer->running()) return;
    writer->Resign(world_.OneIn(2) ? "" : cluster_.AnyNameNode().name());
  }
  void Abort() {
    NameNode& node = Target();
    if (node.running() && !node.needs_checkpoint()) node.Abort();
  }
  void ChangeStance() {
    NameNode& node = cluster_.AnyNameNode();
    node.SetStance(world_.OneOf({quorum::Stance::kCandidate, quorum::Stance::kCandidate,
                                 quorum::Stance::kFollower, quorum::Stance::kObserver}));
  }
  void ChangeLease() {
    if (cluster_.shape().embedded) return;
    NameNode& node = cluster_.AnyNameNode();
    node.options().lease = world_.OneOf({400ms, 1000ms, 1500ms});
    Restart(node);
  }

  void ChangeMember() {
    NameNode* writer = cluster_.Writer();
    if (writer == nullptr || !writer->running() || cluster_.shape().embedded ||
        std::ranges::any_of(cluster_.name_nodes(), &NameNode::changes_members)) {
      return;
    }
    const std::size_t host = AnyHost();
    const bool remove = cluster_.roster().IsSeated(host);
    if (remove && !cluster_.roster().Tolerates(std::nullopt, host)) return;
    // An operator adds no disk that is known to be bad.
    if (JournalNode& joiner = cluster_.hosts()[host]; !remove && joiner.storage().IsFlawed()) {
      Restart(joiner);
      joiner.storage().Wipe();
    }
    writer->ChangeMember(host, remove);
  }

  Cluster& cluster_;
  World& world_;
  std::vector<Fault> faults_;
};

}  // namespace

void RunStorm(World& world) {
  Cluster::Shape shape = {.name_nodes = world.OneOf<std::size_t>({1, 2, 2, 2, 2, 3, 3, 3, 4, 5}),
                          .voters = world.OneOf<std::size_t>({1, 3, 3, 3, 3, 5}),
                          .spares = kMaxHosts - 5,
                          .purges_past_laggards = !world.OneIn(3)};
  if (world.OneIn(40)) shape = {.name_nodes = 1, .voters = 1, .embedded = true};
  Cluster cluster(world, shape);
  Storm(cluster).Run();
}

}  // namespace weft::sim
