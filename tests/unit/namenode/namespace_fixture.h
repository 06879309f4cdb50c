#pragma once

#include <deque>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "blocks/fake_data_node.h"
#include "hadoop/client_namenode.pb.h"
#include "hadoop/erasure_coding.pb.h"
#include "namenode/namespace/namespace.h"
#include "support/eventually.h"
#include "support/faulty_disk.h"
#include "support/results.h"
#include "support/temp_dir.h"
#include "wire/ipc_protocol.h"

namespace weft::namenode::test {

class FakeJournal;

using weft::test::Eventually;
using weft::test::Must;
using Names = std::vector<std::string>;

/// A call under way. Its response is serialized.
using PendingCall = std::future<Result<std::string>>;

inline bool IsAnswered(const PendingCall& call) {
  return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

/// A client's state for a file that it has open.
struct OpenFile {
  std::string path;
  std::uint64_t id = 0;
  std::optional<EcPolicy> policy;
  std::optional<hadoop::LocatedBlock> last;
};

/// A formatted namespace with its embedded journal, three fake DataNodes and a clock that stands
/// still, called through ClientProtocol. `ann` and `bob` are in `staff`, `eve` is in no group, and
/// `boss` is a superuser.
class NamespaceFixture : public testing::Test {
 protected:
  static constexpr std::uint64_t kBlockBytes = 2 * kMiB;

  void SetUp() override;
  void TearDown() override { Stop(); }

  std::string store_path() const { return dir_ / "name/namespace"; }
  void Open();
  void Stop();
  /// Restarts as one of several NameNodes, on a journal that the test works by hand. This and
  /// each later Open set `journal`.
  void JoinPeers(FakeJournal*& journal);
  /// Returns once the DataNodes are back and safe mode has ended.
  void Restart();
  void RestartWith(std::string_view key, std::string_view value);
  /// Restarts with the rows as they were last opened, as if no flush had come before a crash.
  void Crash();
  /// Time passes, and the DataNodes keep up their heartbeats.
  void Pass(Duration time);

  PendingCall Begin(std::string_view method, const google::protobuf::MessageLite& request);
  template <typename Response = hadoop::Empty>
  static Result<Response> Finish(PendingCall call) {
    ASSIGN_OR_RETURN(const std::string bytes, Await(std::move(call)));
    Response response;
    RETURN_IF_ERROR(wire::ParseMessage(bytes, response));
    return response;
  }
  template <typename Response = hadoop::Empty>
  Result<Response> Call(std::string_view method, const google::protobuf::MessageLite& request) {
    return Finish<Response>(Begin(method, request));
  }
  Result<bool> Ask(std::string_view method, const google::protobuf::MessageLite& request);

  static hadoop::PathRequest At(const std::string& path);
  static hadoop::MkdirsRequest MkdirsOf(const std::string& path, std::uint32_t mode = 0755);
  Result<bool> Mkdirs(const std::string& path, std::uint32_t mode = 0755);
  Result<bool> Delete(const std::string& path, bool recursive = true);
  Result<bool> Rename(const std::string& from, const std::string& to);
  Result<hadoop::Empty> Rename2(const std::string& from, const std::string& to,
                                bool overwrite = false);
  Result<hadoop::Empty> Chmod(const std::string& path, std::uint32_t mode);
  Result<hadoop::Empty> Chown(const std::string& path, const std::string& user,
                              const std::string& group = "");
  Result<bool> SafeMode(hadoop::SafeModeAction action);

  bool Exists(const std::string& path);
  hadoop::FileStatus Stat(const std::string& path);
  Result<hadoop::DirectoryListing> Page(const std::string& path, const std::string& after = "");
  Names List(const std::string& path);
  Result<hadoop::ContentSummary> Summarize(const std::string& path);
  Result<hadoop::LocatedBlocks> Locate(const std::string& path, std::uint64_t offset = 0,
                                       std::uint64_t length = INT64_MAX);
  bool IsClosed(const std::string& path);

  hadoop::CreateRequest CreateOf(const std::string& path, std::uint32_t flags = hadoop::CREATE);
  Result<OpenFile> Create(const hadoop::CreateRequest& request);
  Result<OpenFile> Create(const std::string& path) { return Create(CreateOf(path)); }
  hadoop::AddBlockRequest AddBlockOf(const OpenFile& file);
  Result<void> AddBlock(OpenFile& file);
  /// The last block's DataNodes finalize it at `length`, and report it.
  void Fill(OpenFile& file, std::uint64_t length);
  hadoop::CompleteRequest CompleteOf(const OpenFile& file);
  Result<bool> Complete(const OpenFile& file) { return Ask("complete", CompleteOf(file)); }
  /// Writes and closes a file with blocks of these lengths.
  void Put(const std::string& path, const std::vector<std::uint64_t>& lengths = {});

  /// Has the DataNodes carry out their deletions, and counts the replicas left.
  std::size_t ReplicasLeft();

  weft::test::TempDir dir_;
  Config config_;
  ManualClock clock_;
  weft::test::FaultyDisk disk_;
  Participation participation_{.open_journal = [this](const std::string& cluster_id) {
    // A batch that waits a moment to fill would wait for ever on a clock that stands still.
    return journal::Journal::Open(config_, disk_, SystemClock(), cluster_id);
  }};
  std::unique_ptr<Namespace> names_;
  std::optional<wire::IpcProtocol> protocol_;
  std::deque<FakeDataNode> nodes_;
  std::string user_ = "boss";
  /// The ids that calls carry; their user is `user_`.
  wire::IpcCaller caller_;
  std::string client_ = "client-1";

 private:
  static Result<std::string> Await(PendingCall call);
};

}  // namespace weft::namenode::test
