#pragma once

#include <absl/strings/str_join.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "common/fd.h"
#include "journal/link.h"
#include "journalnode/journalnode.h"
#include "support/faulty_disk.h"
#include "support/results.h"
#include "support/temp_dir.h"

namespace weft::test {

/// A real JournalNode in this process, which keeps its loopback port through restarts.
class TestJournalNode {
 public:
  TestJournalNode() {
    // Bound but not listening, the socket keeps others off the port and lets the server share it.
    const int on = 1;
    sockaddr_in bound = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&bound);
    socklen_t length = sizeof(bound);
    EXPECT_EQ(::setsockopt(reservation_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), 0);
    EXPECT_EQ(::bind(reservation_.get(), generic, length), 0);
    EXPECT_EQ(::getsockname(reservation_.get(), generic, &length), 0);
    address_ = {"127.0.0.1", ntohs(bound.sin_port)};
    Must(config_.Set("dfs.journalnode.rpc-address", address_.ToString()));
    Must(config_.Set("dfs.journalnode.edits.dir", edits_directory()));
    Start();
  }

  void Start() { daemon_ = Must(journalnode::StartOnDisk(config_, disk_)); }
  void Stop() { daemon_.reset(); }

  /// Stops it, and leaves a port that takes connections and never answers. There is no way back.
  void Hang() {
    Stop();
    EXPECT_EQ(::listen(reservation_.get(), SOMAXCONN), 0);
  }

  /// Bypasses the writer.
  Result<quorum::Response> Call(const quorum::Request& request, const std::string& id) const {
    return journal::LinkToJournalNode(address_, id)->Call(request);
  }

  const Address& address() const { return address_; }
  const Config& config() const { return config_; }
  FaultyDisk& disk() { return disk_; }
  std::string edits_directory() const { return directory_ / "edits"; }

 private:
  TempDir directory_;
  FaultyDisk disk_;
  Fd reservation_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  Address address_;
  Config config_;
  std::unique_ptr<Daemon> daemon_;
};

/// The settings of a NameNode whose journal `id` is on `nodes`.
inline Config QuorumConfig(const std::deque<TestJournalNode>& nodes, const std::string& id) {
  std::vector<std::string> addresses;
  addresses.reserve(nodes.size());
  for (const TestJournalNode& node : nodes) addresses.push_back(node.address().ToString());
  Config config;
  Must(config.Set("dfs.namenode.shared.edits.dir",
                  fmt::format("qjournal://{}/{}", absl::StrJoin(addresses, ";"), id)));
  return config;
}

}  // namespace weft::test
