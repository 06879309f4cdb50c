// Rival writers and failing voters on a network that loses, delays and repeats.

#include <deque>
#include <map>
#include <random>
#include <set>

#include "quorum/writer.h"
#include "support/results.h"
#include "unit/quorum/memory_storage.h"

namespace weft::test {
namespace {

class Simulation {
 public:
  Simulation(std::size_t voters, std::uint64_t seed) : random_(seed) {
    for (std::size_t i = 0; i < voters; ++i) {
      voters_.push_back({.storage = MemoryStorage(std::to_string(i))});
    }
    for (NameNode& node : name_nodes_) node.calls.resize(voters);
  }

  void RunWithFaults(int steps) {
    for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
      NameNode& node = name_nodes_[Below(name_nodes_.size())];
      if (Chance(node.writer ? 600 : 150)) NewTerm(node);
      if (Chance(40)) Disturb(Below(voters_.size()));
      if (Chance(20) && !stragglers_.empty()) DeliverStraggler();
      if (node.writer && Chance(5)) Append(node);
      if (node.writer) Work(node, true);
    }
  }

  // With all repaired and no rival, one writer must take over, and every voter catch up.
  void ExpectRecovery() {
    for (Voter& voter : voters_) Repair(voter);
    NameNode& node = name_nodes_.front();
    const std::size_t known = history_.size();
    const auto recovered = [&] {
      return node.serving && node.applied.value() > known &&
             std::ranges::all_of(voters_, [&](const Voter& voter) {
               return voter.storage.outline().last().txid.value() > known &&
                      !voter.storage.record().has_cut();
             });
    };
    for (int step = 0; step < 20'000 && !recovered(); ++step) {
      if (!node.writer) NewTerm(node);
      if (node.uncommitted.empty() && node.applied.value() <= known) Append(node);
      Work(node, false);
    }
    EXPECT_TRUE(recovered());
  }

  std::size_t committed() const { return history_.size(); }

 private:
  struct Voter {
    MemoryStorage storage;
    bool down = false;
  };

  struct Call {
    std::optional<quorum::Request> request;
    std::optional<Result<quorum::Response>> response;
  };

  struct NameNode {
    std::unique_ptr<quorum::Writer> writer;
    std::vector<Call> calls;
    bool serving = false;
    TxId applied;
    std::deque<std::string> uncommitted;
  };

  std::size_t Below(std::size_t limit) { return random_() % limit; }
  bool Chance(std::size_t one_in) { return Below(one_in) == 0; }

  void NewTerm(NameNode& node) {
    quorum::Writer::Options options = {.voters = std::vector<std::string>(voters_.size()),
                                       .cluster_id = kCluster,
                                       .writer_id = ++serial_,
                                       .applied = node.applied,
                                       .max_uncommitted_bytes = 1000,
                                       .retained_bytes = Below(300)};
    node.writer = std::make_unique<quorum::Writer>(std::move(options));
    node.serving = false;
    node.uncommitted.clear();
    for (std::size_t voter = 0; voter < voters_.size(); ++voter) {
      Call call = std::exchange(node.calls[voter], {});
      if (call.request) stragglers_.emplace_back(voter, *std::move(call.request));
    }
  }

  static void Repair(Voter& voter) {
    voter.down = false;
    voter.storage.SetFull(false);
  }

  void Disturb(std::size_t index) {
    Voter& voter = voters_[index];
    if (!Chance(3)) {
      Repair(voter);
    } else if (Chance(4)) {
      voter.storage.SetFull(true);
    } else {
      // Rot strikes one voter only: no protocol saves an entry that rots on all its holders.
      if (index == 1 && Chance(2)) voter.storage.CutLastBatch(Chance(2));
      Crash(index);
    }
  }

  // What was on its way to a voter ends with the voter's connections.
  void Crash(std::size_t voter) {
    voters_[voter].down = true;
    std::erase_if(stragglers_, [&](const auto& straggler) { return straggler.first == voter; });
    for (NameNode& node : name_nodes_) {
      if (node.calls[voter].request) node.calls[voter] = {.response = Lost()};
    }
  }

  static Error Lost() { return Fail(Code::kUnreachable, "lost"); }

  void DeliverStraggler() {
    std::swap(stragglers_[Below(stragglers_.size())], stragglers_.back());
    const auto& [voter, request] = stragglers_.back();
    std::ignore = quorum::Vote(voters_[voter].storage, request);
    stragglers_.pop_back();
  }

  void Append(NameNode& node) {
    const std::string payload = std::to_string(++serial_);
    const TxId txid(node.applied.value() + node.uncommitted.size() + 1);
    if (node.writer->Append(txid, payload)) node.uncommitted.push_back(payload);
  }

  void Work(NameNode& node, bool faults) {
    if (Chance(15)) node.writer->Tick();
    if (Chance(40)) {
      node.writer->Purge(std::min(name_nodes_[0].applied, name_nodes_[1].applied));
    }
    Advance(node, Below(voters_.size()), faults);
    if (node.writer->HasEvent() && Chance(2)) Handle(node, node.writer->TakeEvent());
  }

  void Advance(NameNode& node, std::size_t voter, bool faults) {
    Call& call = node.calls[voter];
    if (call.response) {
      node.writer->OnResponse(voter, faults && Chance(30) ? Lost() : *std::move(call.response));
      call = {};
    } else if (call.request && faults && Chance(30)) {
      stragglers_.emplace_back(voter, *std::move(call.request));
      call = {.response = Lost()};
    } else if (call.request) {
      call = {.response = quorum::Vote(voters_[voter].storage, *call.request)};
    } else if (node.writer->HasRequest(voter)) {
      call = {.request = node.writer->TakeRequest(voter)};
      if (voters_[voter].down) call = {.response = Lost()};
    }
  }

  void Handle(NameNode& node, const quorum::Event& event) {
    if (const auto* replayed = std::get_if<quorum::Replayed>(&event)) {
      EXPECT_EQ(replayed->batch.previous().txid(), node.applied.value());
      for (const quorum::Entry& entry : replayed->batch.entries()) {
        Apply(node, entry.payload().empty() ? StartOf(Epoch(entry.epoch())) : entry.payload());
      }
    } else if (const auto* elected = std::get_if<quorum::Elected>(&event)) {
      Apply(node, StartOf(elected->epoch));
      EXPECT_EQ(elected->last, node.applied);
      EXPECT_TRUE(epochs_.insert(elected->epoch).second) << "two writers share an epoch";
      node.serving = true;
    } else if (const auto* committed = std::get_if<quorum::Committed>(&event)) {
      for (; node.applied < committed->txid; node.uncommitted.pop_front()) {
        Apply(node, node.uncommitted.at(0));
      }
    } else {
      const auto& ended = std::get<quorum::Ended>(event);
      EXPECT_TRUE(ended.deposed) << ended.cause.message();
      node.writer.reset();
      node.serving = false;
    }
  }

  static std::string StartOf(Epoch epoch) { return fmt::format("epoch {}", epoch); }

  // The promise under test: whoever learns that a txid is committed learns the same entry.
  void Apply(NameNode& node, const std::string& entry) {
    node.applied = node.applied.Next();
    EXPECT_EQ(history_.try_emplace(node.applied, entry).first->second, entry)
        << "txid " << node.applied.value() << " changed";
  }

  std::mt19937_64 random_;
  std::uint64_t serial_ = 0;
  std::deque<Voter> voters_;
  std::array<NameNode, 2> name_nodes_;
  std::vector<std::pair<std::size_t, quorum::Request>> stragglers_;
  std::map<TxId, std::string> history_;
  std::set<Epoch> epochs_;
};

class SimulationTest : public testing::TestWithParam<std::size_t> {};

TEST_P(SimulationTest, NoCommittedEntryIsLostOrChanged) {
  constexpr std::uint64_t kSeeds = 150;
  std::size_t committed = 0;
  for (std::uint64_t seed = 0; seed < kSeeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Simulation simulation(GetParam(), seed);
    simulation.RunWithFaults(5000);
    committed += simulation.committed();
    simulation.ExpectRecovery();
  }
  EXPECT_GT(committed, 10 * kSeeds) << "the faults leave too little time to commit";
}

INSTANTIATE_TEST_SUITE_P(Voters, SimulationTest, testing::Values(1, 3, 5));

}  // namespace
}  // namespace weft::test
