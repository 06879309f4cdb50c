#include "journalnode/journalnode.h"

#include <utility>

#include "common/log.h"
#include "common/site.h"
#include "daemon/grpc.h"
#include "journalnode/journals.h"
#include "weft/journal.grpc.pb.h"

namespace weft::journalnode {
namespace {

constexpr std::string_view kDirectoryKey = "dfs.journalnode.edits.dir";

class JournalNode final : public Daemon, private proto::JournalService::Service {
 public:
  JournalNode(Disk& disk, std::string directory, std::unique_ptr<File> lock)
      : lock_(std::move(lock)), journals_(disk, std::move(directory)) {}

  // The server waits for its handlers, which need this object whole.
  ~JournalNode() override { server_.reset(); }

  Result<void> Listen(const Address& address) {
    ASSIGN_OR_RETURN(server_, GrpcServer::Listen(address, *this));
    LogInfo("JournalNode listening on {}", Address{address.host, server_->port()}.ToString());
    return {};
  }

 private:
  // One thread reads, syncs and answers: a request changes threads nowhere.
  grpc::Status Exchange(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<quorum::Response, quorum::Request>* stream) override {
    quorum::Request request;
    while (stream->Read(&request)) {
      Result<quorum::Response> response = journals_.Handle(request);
      if (!stream->Write(response ? *std::move(response) : quorum::ToRefusal(response.error()))) {
        break;
      }
    }
    return grpc::Status::OK;
  }

  std::unique_ptr<File> lock_;
  Journals journals_;
  std::unique_ptr<GrpcServer> server_;
};

}  // namespace

Result<std::unique_ptr<Daemon>> Start(const Config& config) {
  return StartOnDisk(config, LocalDisk());
}

Result<std::unique_ptr<Daemon>> StartOnDisk(const Config& config, Disk& disk) {
  ASSIGN_OR_RETURN(Address address,
                   ListenAddress(config, "dfs.journalnode.rpc-address", kJournalNodePort));
  address.host = config.GetString("dfs.journalnode.rpc-bind-host", address.host);
  ASSIGN_OR_RETURN(const auto storage, StorageDirectories(config, kDirectoryKey, "journalnode"));
  if (storage.size() > 1) {
    return Fail(Code::kInvalidArgument, "{} names several directories; it takes one",
                kDirectoryKey);
  }
  const std::string& directory = storage.front().path;
  ASSIGN_OR_RETURN(std::unique_ptr<File> lock, LockDirectory(disk, directory));
  auto node = std::make_unique<JournalNode>(disk, directory, std::move(lock));
  RETURN_IF_ERROR(node->Listen(address));
  return node;
}

}  // namespace weft::journalnode
