#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <random>
#include <string>

#include "cluster/chaos/crew.h"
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

  Crew& crew() { return crew_; }
  std::uint64_t witnessed_reads() const { return witnessed_reads_; }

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
  };

  void AddWitness(int id, const Address& namenode);
  Result<void> Step(Client& client);
  Result<void> Record(const Client& client, const std::string& directory, const Call& call);
  Result<void> CompareWithModel();

  std::deque<Client> clients_;
  std::map<std::string, History> histories_;
  std::atomic<std::uint64_t> witnessed_reads_ = 0;
  Crew crew_;
};

}  // namespace weft::test::chaos
