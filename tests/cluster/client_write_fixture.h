#pragma once

#include <algorithm>
#include <functional>
#include <future>

#include "cluster/client_fixture.h"
#include "common/bytes.h"
#include "support/eventually.h"

namespace weft::test {

/// Writes `data` to one file, in steps.
class ClientWrite : public ClientFixture {
 protected:
  using ClientFixture::ClientFixture;

  /// Creates the file and writes the first `count` bytes of `data`.
  void Begin(std::string_view path, std::size_t count, const CreateOptions& options = {}) {
    out = Must(fs().Create(path, options));
    written = 0;
    Must(WriteUpTo(count));
  }

  Result<void> WriteUpTo(std::size_t end) {
    const std::size_t begin = std::exchange(written, end);
    return out->Write(std::string_view(data).substr(begin, end - begin));
  }

  /// Stores the first `count` bytes, and opens the file again.
  void BeginAppend(std::string_view path, std::size_t count, const AppendOptions& options = {}) {
    Begin(path, count);
    Must(out->Close());
    AwaitReports(path);
    out = Must(fs().Append(path, options));
  }

  /// A file closes before the NameNode has heard of every holder.
  void AwaitReports(std::string_view path) const {
    if (Must(fs().Stat(path)).ec_policy) return;
    const auto is_short = [](const BlockLocation& block) { return block.replicas.size() < 3; };
    ASSERT_TRUE(
        Eventually([&] { return std::ranges::none_of(Must(fs().Locate(path)), is_short); }));
  }

  Result<void> FlushUpTo(std::size_t end) {
    RETURN_IF_ERROR(WriteUpTo(end));
    return out->Flush();
  }

  testing::AssertionResult HoldsWritten(std::string_view path) const {
    return Holds(path, std::string_view(data).substr(0, written));
  }

  MiniCluster::Names Writing() const {
    MiniCluster::Names names;
    for (const std::string& address : out->CurrentPipeline()) {
      names.push_back(cluster.DataNodeAt(address));
    }
    return names;
  }

  Result<void> Finish() {
    RETURN_IF_ERROR(WriteUpTo(data.size()));
    return out->Close();
  }

  /// The NameNode may not yet have seen a node die, so only a write shows that it serves again.
  void Revive(const MiniCluster::Names& nodes) const {
    cluster.Start(nodes);
    WriteToEveryNode();
  }

  /// Closes the file, and calls `meanwhile` once that has been stuck for a while.
  Result<void> CloseDespite(const std::function<void()>& meanwhile) {
    auto closing = std::async(std::launch::async, [&] { return out->Close(); });
    EXPECT_EQ(closing.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
    meanwhile();
    return closing.get();
  }

  void WriteToEveryNode() const {
    ASSERT_TRUE(Eventually([this] {
      cluster.WriteFile("/probe", "x", {.overwrite = true, .replication = 5});
      return Must(fs().Locate("/probe")).at(0).replicas.size() == 5;
    }));
  }

  const std::string data = Pattern((2 * kGroup) + kStripe + 12345);
  std::unique_ptr<OutputStream> out;
  std::size_t written = 0;
};

}  // namespace weft::test
