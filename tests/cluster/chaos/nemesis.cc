#include "cluster/chaos/nemesis.h"

#include <csignal>
#include <filesystem>
#include <thread>

#include "cluster/ha_calls.h"
#include "common/disk.h"
#include "common/log.h"
#include "support/eventually.h"

namespace weft::test::chaos {
namespace {

constexpr int kBitsFlippedAtOnce = 6;

std::vector<std::string> FilesOfReplicas(const std::string& disk) {
  std::vector<std::string> paths;
  for (const char* folder : {"/blocks", "/packs"}) {
    std::error_code changed;
    for (std::filesystem::recursive_directory_iterator entry(disk + folder, changed), end;
         !changed && entry != end; entry.increment(changed)) {
      if (std::error_code gone; entry->is_regular_file(gone)) paths.push_back(entry->path());
    }
  }
  return paths;
}

/// Returns the byte's offset. The DataNode may delete or shorten the file at any time.
Result<std::uint64_t> FlipAnyBit(const std::string& path, std::mt19937_64& random) {
  ASSIGN_OR_RETURN(const auto file, LocalDisk().Open(path, OpenMode::kReadWrite));
  ASSIGN_OR_RETURN(const std::uint64_t size, file->Size());
  const std::uint64_t offset = random() % std::max<std::uint64_t>(size, 1);
  std::array<std::uint8_t, 1> byte{};
  RETURN_IF_ERROR(file->ReadAt(offset, byte));
  byte[0] ^= 1U << (random() % 8);
  RETURN_IF_ERROR(file->WriteAt(offset, byte));
  return offset;
}

}  // namespace

void Nemesis::Note(const std::string& deed, const std::string& detail) {
  ++deeds_[deed];
  LogInfo("chaos: {} {}", deed, detail);
}

MiniCluster::Names Nemesis::Unharmed(std::string_view prefix) const {
  MiniCluster::Names names = cluster_.DaemonsOf(prefix);
  std::erase_if(names, [this](const std::string& name) { return victims_.contains(name); });
  return names;
}

bool Nemesis::CanSpare(const std::string& name) const {
  if (victims_.contains(name)) return false;
  const std::string prefix = name.substr(0, 2);
  const std::size_t all = cluster_.DaemonsOf(prefix).size();
  MiniCluster::Names left = Unharmed(prefix);
  std::erase(left, name);
  std::erase(left, observer_);
  if (prefix == "nn") return !left.empty();
  return prefix == "jn" ? left.size() > all / 2 : left.size() + 1 == all;
}

bool Nemesis::ClientsCanWork() const {
  return std::ranges::none_of(victims_, [](const auto& entry) {
    const auto& [name, victim] = entry;
    return victim.harm == Harm::kCutFromClients ||
           (name.starts_with("dn") && victim.harm == Harm::kPaused);
  });
}

std::optional<proto::HaState> Nemesis::ActiveState() const {
  for (const std::string& name : cluster_.DaemonsOf("nn")) {
    const auto victim = victims_.find(name);
    if (victim != victims_.end() && victim->second.harm != Harm::kCut &&
        victim->second.harm != Harm::kCatchingUp) {
      continue;
    }
    const auto state = cluster_.StateOf(name);
    if (state && state->role() == proto::HaState::ACTIVE) return *state;
  }
  return std::nullopt;
}

Result<void> Nemesis::CheckNoneHasEnded() const {
  for (const std::string& name : cluster_.daemons()) {
    const bool killed = victims_.contains(name) && victims_.at(name).harm == Harm::kDead;
    if (!killed && !cluster_.Runs(name)) return Fail(Code::kIo, "{} has ended by itself", name);
  }
  return {};
}

void Nemesis::ReleaseCaughtUp() {
  const auto active = ActiveState();
  if (!active) return;
  for (const std::string& name : cluster_.daemons()) {
    if (!victims_.contains(name) || victims_.at(name).harm != Harm::kCatchingUp) continue;
    // Well past what the active can remember of a JournalNode from before it was wiped.
    constexpr std::uint64_t kMarginEdits = 50;
    std::optional<std::uint64_t>& goal = victims_.at(name).txid;
    goal = goal.value_or(active->applied_txid() + kMarginEdits);
    bool caught_up = true;
    if (name.starts_with("jn")) caught_up = VotesAndHolds(cluster_, active->name(), name, *goal);
    if (name.starts_with("nn")) {
      const auto state = cluster_.StateOf(name);
      caught_up = state && state->applied_txid() >= *goal && !state->in_safe_mode();
    }
    if (caught_up) victims_.erase(name);
  }
}

void Nemesis::HarmOne(const std::string& name) {
  if (!CanSpare(name)) return;
  if (OneIn(3)) {
    CutOff(name);
  } else if (OneIn(3) || name.starts_with("dn")) {
    // The data's own test kills DataNodes, where there are some to take their place.
    Pause(name);
  } else {
    Kill(name, /*wipe=*/OneIn(3));
  }
}

void Nemesis::Pause(const std::string& name) {
  Note("pause " + name.substr(0, 2), name);
  cluster_.Signal(name, SIGSTOP);
  victims_[name] = {Harm::kPaused};
}

void Nemesis::Kill(const std::string& name, bool wipe) {
  Note((wipe ? "wipe " : "kill ") + name.substr(0, 2), name);
  wipe ? cluster_.Wipe({name}) : cluster_.Kill({name});
  victims_[name] = {Harm::kDead};
  if (name == observer_) observer_.clear();
}

void Nemesis::Rot(const std::string& name) {
  const std::vector<std::string> paths = FilesOfReplicas(cluster_.HomeOf(name) + "/disk0");
  for (int i = 0; i < kBitsFlippedAtOnce && !paths.empty(); ++i) {
    const std::string path = AnyOf(paths);
    if (const auto offset = FlipAnyBit(path, random_)) {
      Note("flip a bit", fmt::format("in byte {} of {}", *offset, path));
    }
  }
  victims_[name] = {Harm::kCatchingUp};
}

void Nemesis::Befall(Mishap mishap) {
  MiniCluster::Names names = Unharmed("dn");
  if (mishap == Mishap::kRot) {
    // One that has been wiped may still be empty.
    std::erase_if(names, [this](const std::string& name) {
      return FilesOfReplicas(cluster_.HomeOf(name) + "/disk0").empty();
    });
  }
  const std::string name = AnyOf(names);
  if (mishap == Mishap::kRot) {
    Rot(name);
  } else if (mishap == Mishap::kPause) {
    Pause(name);
  } else {
    Kill(name, /*wipe=*/mishap == Mishap::kWipe);
  }
}

Result<void> Nemesis::MakeAnObserver() {
  observer_ = AnyOf(cluster_.NameNodesBut(cluster_.Active()));
  Note("make an observer", observer_);
  return TransitionTo("Observer", cluster_, observer_);
}

void Nemesis::Depose(Harm harm) {
  const std::string active = cluster_.Active();
  if (harm == Harm::kDead) {
    Kill(active, /*wipe=*/false);
  } else if (harm == Harm::kPaused) {
    Pause(active);
  } else {
    Note("cut nn", active + " to and from the journal");
    cluster_.network().Separate({active}, cluster_.DaemonsOf("jn"));
    victims_[active] = {Harm::kCut};
  }
  Note("see a takeover", cluster_.Active(cluster_.NameNodesBut(active)));
}

void Nemesis::CutOff(const std::string& name) {
  MiniCluster::Names others = cluster_.DaemonsOf("nn");
  if (!name.starts_with("dn")) {
    std::ranges::copy(cluster_.DaemonsOf("jn"), std::back_inserter(others));
  }
  if (name.starts_with("nn") && OneIn(3)) others.emplace_back(kClients);
  const bool from_all = OneIn(2);
  std::erase_if(others,
                [&](const std::string& other) { return other == name || (!from_all && OneIn(2)); });
  const std::string ways = AnyOf({"to", "from", "to and from"});
  Note("cut " + name.substr(0, 2), fmt::format("{} {} {}", name, ways, fmt::join(others, " ")));
  if (ways != "from") cluster_.network().Cut({name}, others);
  if (ways != "to") cluster_.network().Cut(others, {name});
  victims_[name] = {std::ranges::count(others, kClients) > 0 ? Harm::kCutFromClients : Harm::kCut};
}

void Nemesis::Mend(const std::string& name) {
  const Harm harm = victims_.at(name).harm;
  if (harm == Harm::kCatchingUp) return;
  Note("mend", name);
  if (harm == Harm::kDead) {
    cluster_.Launch({name});
  } else if (harm == Harm::kPaused) {
    cluster_.Signal(name, SIGCONT);
  } else {
    if (OneIn(2)) cluster_.network().Break(name, cluster_.DaemonsOf("nn"));
    cluster_.network().Heal(name);
  }
  victims_[name] = {Harm::kCatchingUp};
}

void Nemesis::LoseReplies(const std::string& active) {
  if (victims_.contains(active)) return;
  Note("lose replies", active);
  cluster_.network().Cut({active}, {kClients});
  // Long enough for each client to have a call that has run, and no answer.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  if (OneIn(2)) HarmOne(active);
  cluster_.network().Break(active, {kClients});
  cluster_.network().Heal(active, {kClients});
}

void Nemesis::RestartAll(std::string_view prefix) {
  const MiniCluster::Names names = Unharmed(prefix);
  if (names != cluster_.DaemonsOf(prefix)) return;
  Note(fmt::format("restart every {}", prefix), "");
  cluster_.Kill(names);
  cluster_.Launch(names);
  for (const std::string& name : names) victims_[name] = {Harm::kCatchingUp};
  if (prefix == "nn") observer_.clear();
}

Result<void> Nemesis::FailOver() {
  const std::string target = AnyOf(cluster_.DaemonsOf("nn"));
  if (victims_.contains(target) || target == observer_) return {};
  Note("fail over", target);
  const Result<void> done = TransitionTo("Active", cluster_, target);
  // An active that is harmed may not hear of it.
  if (done || Unharmed("nn") != cluster_.DaemonsOf("nn")) return {};
  return done.error().While("failing over to " + target);
}

void Nemesis::ToggleObserver() {
  if (observer_.empty()) {
    const std::string name = AnyOf(cluster_.DaemonsOf("nn"));
    if (!CanSpare(name)) return;
    // The active refuses.
    const Result<void> done = TransitionTo("Observer", cluster_, name);
    if (done) Note("make an observer", name);
    if (done || done.error().code() == Code::kTimeout) observer_ = name;
  } else if (!victims_.contains(observer_) && OneIn(2) &&
             TransitionTo("Standby", cluster_, observer_)) {
    Note("make a standby", std::exchange(observer_, {}));
  }
}

Result<void> Nemesis::Step() {
  RETURN_IF_ERROR(CheckNoneHasEnded());
  ReleaseCaughtUp();
  for (const auto& [name, victim] : victims_) {
    if (OneIn(3)) Mend(name);
  }
  const auto active = ActiveState();
  const std::string leader = active ? active->name() : AnyOf(cluster_.DaemonsOf("nn"));
  const std::vector<std::pair<int, std::function<void()>>> choices = {
      {5, [&] { HarmOne(leader); }},
      {2, [&] { HarmOne(AnyOf(cluster_.DaemonsOf("nn"))); }},
      {6, [&] { HarmOne(AnyOf(cluster_.DaemonsOf("jn"))); }},
      {1, [&] { HarmOne(AnyOf(cluster_.DaemonsOf("dn"))); }},
      {3, [&] { LoseReplies(leader); }},
      {3, [&] { ToggleObserver(); }},
      {1, [&] { RestartAll(AnyOf({"nn", "jn"})); }}};
  if (OneIn(6)) return FailOver();
  std::vector<int> weights;
  weights.reserve(choices.size());
  for (const auto& [weight, action] : choices) weights.push_back(weight);
  choices[std::discrete_distribution<>(weights.begin(), weights.end())(random_)].second();
  return {};
}

Result<void> Nemesis::MendAll() {
  for (const auto& [name, victim] : victims_) Mend(name);
  const bool whole = Eventually([this] {
    ReleaseCaughtUp();
    return victims_.empty() || !CheckNoneHasEnded();
  });
  if (!whole) return Fail(Code::kTimeout, "{} has not caught up", victims_.begin()->first);
  return CheckNoneHasEnded();
}

}  // namespace weft::test::chaos
