#pragma once

#include <array>
#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "cli/minicluster/cluster.h"
#include "common/fd.h"

namespace weft::test {

/// Every process that is not one of the cluster's daemons.
inline constexpr const char* kClients = "clients";

/// Carries a cluster's connections, so that a test can cut them without any privilege.
///
/// Each daemon binds its port on a second loopback address, and a relay listens where the site
/// files say that the daemon does. So stored addresses stay right. The relay learns from /proc
/// which daemon has dialled. It takes a connection to a dead daemon and closes it, where the kernel
/// would refuse it. Thread-safe.
class Network {
 public:
  using Names = std::vector<std::string>;

  /// Amends the site files, so no daemon may run yet.
  explicit Network(cli::LocalCluster cluster);

  /// Holds back whatever `from` sends to `to`, the end of a stream included, whoever dialled.
  void Cut(const Names& from, const Names& to);
  /// Both ways.
  void Separate(const Names& one, const Names& other);
  /// Ends the cuts between `name` and `others`, by default all. What was held back arrives late.
  void Heal(const std::string& name, const Names& others = {});
  /// Breaks the connections between `name` and `others`. What was held back is lost.
  void Break(const std::string& name, const Names& others);

 private:
  struct Entrance {
    std::string daemon;
    Address bound;
    Fd listener;
  };
  struct End {
    std::string owner;
    Fd socket;
    /// Read from this end, and not yet taken by the other.
    std::string unsent{};
  };
  using Connection = std::array<End, 2>;

  void AcceptUntil(const std::stop_token& stop);
  void Admit(const Entrance& entrance);
  void RelayUntil(const std::stop_token& stop);
  bool IsCut(const End& from, const End& to) const;
  /// False once the connection has ended.
  static bool Forward(End& from, const End& to);

  const cli::LocalCluster cluster_;
  std::vector<Entrance> entrances_;
  Fd wake_;
  std::mutex mutex_;  // Guards the next two.
  std::set<std::pair<std::string, std::string>> cuts_;
  std::list<Connection> connections_;
  std::jthread acceptor_;
  std::jthread relay_;
};

}  // namespace weft::test
