#include "journal/link.h"

#include <mutex>
#include <utility>

#include "daemon/grpc.h"
#include "journal/voter_host.h"
#include "weft/journal.grpc.pb.h"

namespace weft::journal {
namespace {

class StreamLink final : public Link {
 public:
  StreamLink(Address address, std::string journal_id)
      : address_(std::move(address)),
        name_(address_.ToString()),
        journal_id_(std::move(journal_id)) {}

  ~StreamLink() override {
    if (stream_ == nullptr) return;
    Close();
    stream_->Finish();
  }

  Result<quorum::Response> Call(quorum::Request request) override {
    if (stream_ == nullptr) RETURN_IF_ERROR(Connect());
    request.set_version(quorum::kProtocolVersion);
    request.set_journal_id(journal_id_);
    quorum::Response response;
    if (!stream_->Write(request) || !stream_->Read(&response)) return Disconnect();
    return quorum::UnlessRefused(std::move(response));
  }

  void Interrupt() override {
    const std::scoped_lock lock(mutex_);
    interrupted_ = true;
    if (context_ != nullptr) context_->TryCancel();
  }

  void Close() override {
    {
      const std::scoped_lock lock(mutex_);
      closed_ = true;
    }
    Interrupt();
  }

  const std::string& name() const override { return name_; }

 private:
  static Error Unanswered() { return Fail(Code::kTimeout, "it did not answer in time"); }

  Result<void> Connect() {
    {
      const std::scoped_lock lock(mutex_);
      if (closed_) return Unanswered();
      interrupted_ = false;
      context_ = std::make_unique<grpc::ClientContext>();
    }
    // A new channel connects now, where one that has failed would wait out its back-off.
    stream_ = proto::JournalService::NewStub(NewChannel(address_))->Exchange(context_.get());
    return {};
  }

  Error Disconnect() {
    const grpc::Status status = stream_->Finish();
    stream_.reset();
    const std::scoped_lock lock(mutex_);
    context_.reset();
    if (interrupted_) return Unanswered();
    return Fail(Code::kUnreachable, "it is out of reach: {}",
                status.ok() ? "it closed the stream" : status.error_message());
  }

  const Address address_;
  const std::string name_;
  const std::string journal_id_;

  std::mutex mutex_;  // Guards the flags, and changes to context_.
  bool interrupted_ = false;
  bool closed_ = false;
  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::ClientReaderWriter<quorum::Request, quorum::Response>> stream_;
};

class EmbeddedLink final : public Link {
 public:
  EmbeddedLink(Disk& disk, std::string directory) : host_(disk, std::move(directory)) {}

  Result<quorum::Response> Call(quorum::Request request) override { return host_.Handle(request); }
  // Only the disk can keep a call waiting, and it cannot be hurried.
  void Interrupt() override {}
  void Close() override {}
  const std::string& name() const override { return name_; }

 private:
  const std::string name_ = "the embedded journal";
  VoterHost host_;
};

}  // namespace

std::unique_ptr<Link> LinkToJournalNode(Address address, std::string journal_id) {
  return std::make_unique<StreamLink>(std::move(address), std::move(journal_id));
}

std::unique_ptr<Link> LinkToDirectory(Disk& disk, std::string directory) {
  return std::make_unique<EmbeddedLink>(disk, std::move(directory));
}

}  // namespace weft::journal
