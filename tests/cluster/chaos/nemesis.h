#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <string>

#include "cluster/mini_cluster.h"

namespace weft::test::chaos {

/// Harms and mends the daemons of a cluster at random. Step needs relayed links, and spares a
/// majority of the JournalNodes, one NameNode that could be active and all DataNodes but one,
/// except that it may restart all of a kind at once.
class Nemesis {
 public:
  enum class Harm : std::uint8_t { kDead, kPaused, kCut, kCutFromClients, kCatchingUp };
  enum class Mishap : std::uint8_t { kKill, kPause, kWipe, kRot };

  Nemesis(MiniCluster& cluster, std::uint64_t seed) : cluster_(cluster), random_(seed) {}

  /// In a whole cluster that has none.
  Result<void> MakeAnObserver();
  /// In a whole cluster: kills the active, pauses it or cuts it off from the journal, and waits
  /// until another NameNode is active.
  void Depose(Harm harm);
  /// To an unharmed DataNode, whether or not that can be spared.
  void Befall(Mishap mishap);
  /// Does one thing, or nothing if its choice is not allowed. Fails if a daemon has ended by
  /// itself.
  Result<void> Step();
  /// Mends everything, and waits until each daemon has caught up, for which edits must go on.
  Result<void> MendAll();

  /// False while a fault may hold a client up although the cluster has an active NameNode.
  bool ClientsCanWork() const;
  /// How often it has done what.
  const std::map<std::string, int>& deeds() const { return deeds_; }

 private:
  struct Victim {
    Harm harm;
    /// What it must reach to have caught up; unknown until an active has been seen.
    std::optional<std::uint64_t> txid{};
  };

  bool OneIn(unsigned count) { return random_() % count == 0; }
  std::string AnyOf(const MiniCluster::Names& names) { return names[random_() % names.size()]; }
  void Note(const std::string& deed, const std::string& detail);

  MiniCluster::Names Unharmed(std::string_view prefix) const;
  bool CanSpare(const std::string& name) const;
  std::optional<proto::HaState> ActiveState() const;
  Result<void> CheckNoneHasEnded() const;
  void ReleaseCaughtUp();

  void HarmOne(const std::string& name);
  void Pause(const std::string& name);
  void Kill(const std::string& name, bool wipe);
  void Rot(const std::string& name);
  void CutOff(const std::string& name);
  void Mend(const std::string& name);
  void LoseReplies(const std::string& active);
  void RestartAll(std::string_view prefix);
  Result<void> FailOver();
  void ToggleObserver();

  MiniCluster& cluster_;
  std::mt19937_64 random_;
  std::map<std::string, Victim> victims_;
  /// The NameNode that may be an observer, and so cannot be counted on to become active.
  std::string observer_;
  std::map<std::string, int> deeds_;
};

}  // namespace weft::test::chaos
