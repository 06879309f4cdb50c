#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "cluster/chaos/history.h"
#include "cluster/mini_cluster.h"

namespace weft::test::chaos {

/// Clients that call without rest, each in a directory of its own and in some that they share, and
/// write and read small files. The namespace stays small. The first error that reaches a client, or
/// answer that the model cannot give, stops them all.
///
/// A client soon makes a change, and so leaves a deposed NameNode before that could mislead it.
/// Therefore each NameNode also has a witness, which only reads, and only from there.
class Workload {
 public:
  Workload(const MiniCluster& cluster, std::uint64_t seed);

  Result<void> verdict() const;
  std::uint64_t calls() const;
  std::uint64_t witnessed_reads() const { return witnessed_reads_; }

  /// Waits until every client has started and ended so many steps.
  Result<void> AwaitProgress(std::uint64_t steps) const;
  /// Runs `check` while nothing is being changed.
  Result<void> AtRest(const std::function<Result<void>()>& check);

  /// Stops the clients, and compares the whole namespace and every file with the model.
  Result<void> Finish();

 private:
  struct Client {
    int id;
    FileSystem fs;
    /// An observer is as recent as the client's own calls only, unless the client msyncs.
    bool sees_others_at_once;
    std::mt19937_64 random;
    /// The seeds of the files that it has written and kept, oldest first.
    std::deque<std::uint32_t> files{};
    std::atomic<std::uint64_t> steps = 0;
    std::mutex stepping{};  // Held during a step.
  };

  void RunClient(Client& client, const std::stop_token& stop);
  void RunWitness(int id, const Address& namenode, const std::stop_token& stop);
  void Judge(int id, const Result<void>& outcome);
  Result<void> Step(Client& client);
  Result<void> Record(const Client& client, const std::string& directory, const Call& call);
  Result<void> CompareWithModel();

  std::deque<Client> clients_;
  std::map<std::string, History> histories_;
  std::atomic<std::uint64_t> witnessed_reads_ = 0;
  mutable std::mutex mutex_;  // Guards verdict_.
  Result<void> verdict_;
  std::vector<std::jthread> threads_;
};

}  // namespace weft::test::chaos
