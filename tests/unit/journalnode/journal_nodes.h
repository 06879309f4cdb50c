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
#include "unit/journal/test_writer.h"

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
    Must(config_.Set("dfs.journalnode.http-address", "127.0.0.1:0"));
    Must(config_.Set("dfs.journalnode.edits.dir", edits_directory()));
    Start();
  }

  ~TestJournalNode() { disk_.SetSyncsStall(false); }

  void Start() { daemon_ = Must(journalnode::StartOnDisk(config_, disk_)); }
  void Stop() { daemon_.reset(); }
  /// For its next start.
  void Configure(std::string_view key, const std::string& value) { Must(config_.Set(key, value)); }

  /// Stops it, and leaves a port that takes connections and never answers. There is no way back.
  void Hang() {
    Stop();
    EXPECT_EQ(::listen(reservation_.get(), SOMAXCONN), 0);
  }

  /// Bypasses the writer.
  Result<quorum::Response> Call(quorum::Request request, const std::string& id) const {
    request.set_version(quorum::kProtocolVersion);
    request.set_journal_id(id);
    const std::unique_ptr<journal::Transport> transport = journal::JournalNodeTransport();
    return journal::Call(*transport->LinkTo(address_.ToString()), std::move(request),
                         std::chrono::minutes(1));
  }

  const Address& address() const { return address_; }
  const Config& config() const { return config_; }
  FaultyDisk& disk() { return disk_; }
  std::string edits_directory() const { return directory_ / "edits"; }
  /// Of the journal "ns".
  std::string copy() const { return edits_directory() + "/ns"; }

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

inline quorum::Request StateRequest(const std::string& cluster_id = kCluster) {
  quorum::Request request = quorum::NewRequest("ns", cluster_id);
  request.mutable_poll();
  return request;
}

/// JournalNodes with the freshly formatted journal "ns".
class QuorumTest : public testing::Test {
 protected:
  explicit QuorumTest(std::size_t size = 3) : nodes_(size), config_(QuorumConfig(nodes_, "ns")) {
    Must(journal::Format(config_, LocalDisk(), kCluster));
  }

  quorum::Response::State StateOf(std::size_t node) const {
    const Result<quorum::Response> response = nodes_[node].Call(StateRequest(), "ns");
    return response ? response->state() : quorum::Response::State();
  }

  TxId BaseOf(std::size_t node) const { return TxId(StateOf(node).outline().at(0).txid()); }

  bool Reaches(std::size_t node, TxId txid) const {
    return Eventually([&] {
      const auto outline = StateOf(node).outline();
      return !outline.empty() && TxId(outline.rbegin()->txid()) >= txid;
    });
  }

  std::deque<TestJournalNode> nodes_;
  Config config_;
};

}  // namespace weft::test
