#include "namenode/webhdfs/call.h"

#include <future>

#include "daemon/proxy_users.h"
#include "hadoop/client_namenode.pb.h"
#include "namenode/audit/web_call.h"
#include "namenode/namespace/namespace.h"

namespace weft::namenode::web {
namespace {

// How often a parked call looks whether its client has left.
constexpr std::chrono::milliseconds kParkedGlance{100};

/// Has no client id: an HTTP client's repeat cannot be told from a new request.
class InProcessCall final : public WebCall {
 public:
  explicit InProcessCall(wire::IpcCaller caller) : caller_(std::move(caller)) {}
  ~InProcessCall() override {
    if (!answered_) Settle(Error(Code::kRetryLater, "the NameNode has dropped the call"));
  }

  std::future<Result<std::string>> answer() { return answer_.get_future(); }

  const wire::IpcCaller& caller() const override { return caller_; }
  void Succeed(const Call::Message& response) override { Settle(response.SerializeAsString()); }
  void Fail(const Error& error) override { Settle(error); }

 private:
  void Settle(Result<std::string> outcome) {
    answered_ = true;
    answer_.set_value(std::move(outcome));
  }

  const wire::IpcCaller caller_;
  bool answered_ = false;
  std::promise<Result<std::string>> answer_;
};

}  // namespace

hadoop::PathRequest Call::PathOnly() const {
  hadoop::PathRequest request;
  request.set_src(path());
  return request;
}

Result<void> Call::CheckProxyUser() const {
  if (who.real_user.empty()) return {};
  return site.names.users().proxies().Authorize(who.real_user, who.user, peer_ip);
}

Result<void> Call::Perform(std::string_view method, const Message& request,
                           Message& response) const {
  const wire::IpcProtocol::RawHandler* handler = site.protocol.Find(method);
  if (handler == nullptr) return Fail(Code::kUnsupported, "Weft does not support {}", method);
  auto call = std::make_shared<InProcessCall>(
      wire::IpcCaller{.user = who.user, .ip = peer_ip, .real_user = who.real_user});
  auto answer = call->answer();
  std::string bytes;
  wire::AppendDelimited(request, bytes);
  (*handler)(bytes, std::move(call));
  while (answer.wait_for(kParkedGlance) != std::future_status::ready) {
    RETURN_IF_ERROR(exchange.CheckWanted());
  }
  ASSIGN_OR_RETURN(bytes, answer.get());
  return wire::ParseMessage(bytes, response);
}

Result<void> Call::Relay(std::string_view method, const Message& request) const {
  RETURN_IF_ERROR(Ask<hadoop::Empty>(method, request));
  return AnswerNothing();
}

Result<void> Call::RelayBoolean(std::string_view method, const Message& request) const {
  ASSIGN_OR_RETURN(const auto response, Ask<hadoop::BoolResponse>(method, request));
  return Answer("boolean", response.result());
}

Result<hadoop::FileStatus> Call::StatusOf(const std::string& of) const {
  hadoop::PathRequest request;
  request.set_src(of);
  ASSIGN_OR_RETURN(auto response, Ask<hadoop::FileStatusResponse>("getFileInfo", request));
  if (!response.has_fs()) return Fail(Code::kNotFound, "File does not exist: {}", of);
  return std::move(*response.mutable_fs());
}

Result<hadoop::DirectoryListing> Call::PageAfter(const std::string& of,
                                                 const std::string& name) const {
  hadoop::GetListingRequest request;
  request.set_src(of);
  request.set_start_after(name);
  request.set_need_location(false);
  ASSIGN_OR_RETURN(const auto response, Ask<hadoop::GetListingResponse>("getListing", request));
  if (!response.has_dir_list()) return Fail(Code::kNotFound, "File {} does not exist.", of);
  hadoop::DirectoryListing page;
  RETURN_IF_ERROR(wire::ParseMessage(response.dir_list(), page));
  return page;
}

Result<void> Call::ForEachPage(const std::string& of, const TakePage& take) const {
  for (std::string last;;) {
    ASSIGN_OR_RETURN(const hadoop::DirectoryListing page, PageAfter(of, last));
    RETURN_IF_ERROR(take(page));
    if (page.remaining_entries() == 0 || page.partial_listing().empty()) return {};
    last = page.partial_listing().rbegin()->path();
  }
}

Result<hadoop::LocatedBlocks> Call::Locate(webhdfs::ByteRange range) const {
  hadoop::GetBlockLocationsRequest request;
  request.set_src(path());
  request.set_offset(range.offset);
  request.set_length(range.length);
  ASSIGN_OR_RETURN(auto response,
                   Ask<hadoop::GetBlockLocationsResponse>("getBlockLocations", request));
  return std::move(*response.mutable_locations());
}

}  // namespace weft::namenode::web
