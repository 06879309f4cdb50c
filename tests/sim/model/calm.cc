#include "sim/model/cluster.h"

namespace weft::sim {
namespace {

constexpr Duration kFailoverLimit = 1500ms;
constexpr Duration kHandoverLimit = 200ms;
// Longer than a lease, so that a renewal which waited for it would come too late.
constexpr Duration kHarmlessSpan = 1500ms;

// Any minority of the voters fails, each in its own way.
void FailMinority(Cluster& cluster, const NameNode& writer) {
  World& world = cluster.world();
  const std::size_t voters = cluster.shape().voters;
  const std::size_t first = world.Below(voters);
  for (std::size_t i = world.Below(voters / 2 + 1); i > 0; --i) {
    const std::size_t host = (first + i) % voters;
    if (world.OneIn(3)) {
      cluster.hosts()[host].Pause();
    } else if (world.OneIn(2)) {
      cluster.hosts()[host].Crash();
    } else {
      cluster.network().Block(writer.index(), host, Network::Way::kBoth, 10s);
    }
  }
}

void DisturbHarmlessly(Cluster& cluster, NameNode& writer) {
  World& world = cluster.world();
  FailMinority(cluster, writer);
  if (world.OneIn(3)) {
    for (JournalNode& host : cluster.hosts()) host.StallUntil(world.now() + kHarmlessSpan);
  }
  if (world.OneIn(3)) writer.StallUntil(world.now() + kHarmlessSpan);
  NameNode& other = cluster.AnyNameNode();
  if (&other == &writer) return;
  if (world.OneIn(2)) {
    cluster.Isolate(other, world.OneOf({Network::Way::kResponses, Network::Way::kBoth}), 1200ms);
  } else {
    other.Crash();
    other.Start();
  }
}

void ExpectWriterToLast(Cluster& cluster, NameNode& writer) {
  World& world = cluster.world();
  const Epoch epoch = writer.epoch();
  const auto lost = [&] { return !writer.HoldsLease() || writer.epoch() != epoch; };
  DisturbHarmlessly(cluster, writer);
  if (!world.RunUntil(kHarmlessSpan, lost)) {
    cluster.Heal();
    world.RunUntil(300ms, lost);
  }
  if (lost()) world.Report(Breach::kNeedlessFailover, "{} loses its lease", writer.name());
}

void ExpectFailover(Cluster& cluster, NameNode& writer) {
  World& world = cluster.world();
  FailMinority(cluster, writer);
  if (world.OneIn(3)) {
    writer.Crash();
  } else if (world.OneIn(2)) {
    writer.Pause();
  } else {
    cluster.Isolate(writer, cluster.network().AnyWay(), 10s);
  }
  world.Count(Feat::kTimedFailover);
  const auto replaced = [&] { return cluster.Active() != nullptr && cluster.Active() != &writer; };
  if (!world.RunUntil(kFailoverLimit, replaced)) {
    world.Report(Breach::kSlowFailover, "nobody has replaced {} in time", writer.name());
  }
}

void ExpectHandover(Cluster& cluster, NameNode& writer) {
  World& world = cluster.world();
  std::deque<NameNode>& nodes = cluster.name_nodes();
  NameNode& successor = nodes[(writer.index() + 1) % nodes.size()];
  writer.Resign(successor.name());
  successor.SetStance(quorum::Stance::kCandidate);
  world.Count(Feat::kTimedHandover);
  if (!world.RunUntil(kHandoverLimit, [&] { return cluster.Active() == &successor; })) {
    world.Report(Breach::kSlowFailover, "{} has not taken over in time", successor.name());
  }
}

}  // namespace

void RunCalm(World& world) {
  Cluster cluster(world, {.name_nodes = world.OneOf<std::size_t>({2, 2, 3, 3, 5}),
                          .voters = world.OneOf<std::size_t>({1, 3, 3, 5})});
  cluster.ExpectRecovery();
  if (world.violation()) return;
  world.OneOf({ExpectWriterToLast, ExpectFailover, ExpectFailover, ExpectHandover})(
      cluster, *cluster.Active());
  cluster.Heal();
  cluster.ExpectRecovery();
}

}  // namespace weft::sim
