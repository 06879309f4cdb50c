#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "common/result.h"
#include "wire/ipc.h"

namespace weft::wire {

/// Who made a call.
struct IpcCaller {
  std::string user;
  std::string ip;
  /// With `call_id`, the same for each retry of one call.
  std::string client_id;
  std::int32_t call_id = 0;
  /// Above 0 for a retry.
  std::int32_t retry_count = 0;
  /// The newest txid that the client has seen, if it keeps track for observers.
  std::optional<std::int64_t> state_id{};
  /// Who acts for `user`, if that is another.
  std::string real_user{};
};

/// A call that awaits its answer. One dropped unanswered fails with kRetryLater.
class IpcCall {
 public:
  virtual ~IpcCall() = default;

  virtual const IpcCaller& caller() const = 0;
  /// Call one of these, once, from any thread. Neither blocks.
  virtual void Succeed(const google::protobuf::MessageLite& response) = 0;
  virtual void Fail(const Error& error) = 0;
  /// Call before those. `token` is released when the answer no longer takes up the server's memory.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): an override keeps it.
  virtual void KeepUntilSent(std::shared_ptr<void> /*token*/) {}
};

/// The typed way to answer an IpcCall. Copyable, so that it fits a std::function.
template <typename Response>
class Reply {
 public:
  explicit Reply(std::shared_ptr<IpcCall> call) : call_(std::move(call)) {}

  const IpcCaller& caller() const { return call_->caller(); }
  IpcCall& call() const { return *call_; }
  void KeepUntilSent(std::shared_ptr<void> token) const { call_->KeepUntilSent(std::move(token)); }

  void operator()(const Result<Response>& result) const {
    if (result) {
      call_->Succeed(*result);
    } else {
      call_->Fail(result.error());
    }
  }

 private:
  std::shared_ptr<IpcCall> call_;
};

/// The methods that a server offers under one protocol name. Handlers run concurrently on a pool
/// and may wait for a disk; one that waits for anything longer keeps its Reply and returns.
class IpcProtocol {
 public:
  using RawHandler = std::function<void(std::string_view request, std::shared_ptr<IpcCall>)>;

  explicit IpcProtocol(std::string_view name) : name_(name) {}

  /// `handler(Request, Reply<Response>)` answers now or later.
  template <typename Request, typename Response, typename Handler>
  void ServeLater(std::string_view method, Handler handler) {
    Add(method,
        [handler = std::move(handler)](std::string_view bytes, std::shared_ptr<IpcCall> call) {
          Request request;
          if (const Result<void> parsed = TakeDelimited(bytes, request); !parsed) {
            call->Fail(parsed.error());
            return;
          }
          handler(std::move(request), Reply<Response>(std::move(call)));
        });
  }

  /// `handler(const IpcCaller&, const Request&)` returns a Result<Response>.
  template <typename Request, typename Response, typename Handler>
  void Serve(std::string_view method, Handler handler) {
    ServeLater<Request, Response>(
        method,
        [handler = std::move(handler)](const Request& request, const Reply<Response>& reply) {
          reply(handler(reply.caller(), request));
        });
  }

  /// Answers `method` with kUnsupported, naming the `feature` that it is of, if any. A method never
  /// mentioned gets kNoSuchMethod.
  void Refuse(std::string_view method, std::string_view feature = {});

  /// Puts what `wrap` makes of the method's handler in its place, if there is one.
  void Wrap(std::string_view method, const std::function<RawHandler(RawHandler)>& wrap);

  const std::string& name() const { return name_; }
  const std::map<std::string, RawHandler, std::less<>>& methods() const { return methods_; }
  const RawHandler* Find(std::string_view method) const;

 private:
  void Add(std::string_view method, RawHandler handler);

  std::string name_;
  std::map<std::string, RawHandler, std::less<>> methods_;
};

}  // namespace weft::wire
