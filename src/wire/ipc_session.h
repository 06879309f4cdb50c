#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hadoop/ipc.pb.h"
#include "wire/caller_context.h"
#include "wire/ipc_protocol.h"

namespace weft::wire {

/// The frame that answers a call.
std::string SuccessFrame(const IpcCaller& caller, const google::protobuf::MessageLite& response,
                         std::optional<std::int64_t> state_id = {});
/// `io_exception`, unless it is empty, is the Java class for kIo.
std::string ErrorFrame(const IpcCaller& caller, const Error& error,
                       std::optional<std::int64_t> state_id = {},
                       std::string_view io_exception = {});

/// The server's side of one connection, without I/O: bytes in, calls and frames out.
class IpcSession {
 public:
  struct Call {
    IpcCaller caller;
    const IpcProtocol::RawHandler* handler = nullptr;
    std::string request;
    /// The subclass of IOException that Java declares for the method's failures, if any.
    std::string_view io_exception;
    CallerContext context{};
  };

  struct Effects {
    std::vector<Call> calls;
    std::string send;
    /// Why the connection must end, once `send` is out.
    std::optional<Error> fatal;
  };

  /// `protocols` must outlive the session.
  IpcSession(const std::vector<IpcProtocol>& protocols, std::string peer_ip)
      : protocols_(protocols), peer_ip_(std::move(peer_ip)) {}

  /// Takes the next bytes from the client, split anywhere. To be left with more than `room` bytes
  /// of an unfinished frame is fatal.
  Effects OnBytes(std::string_view bytes, std::size_t room);

  std::size_t arriving_bytes() const { return unfinished_.size(); }

 private:
  /// Each takes one whole item off the front of `input`; false if it has not all arrived.
  Result<bool> TakePreamble(std::string_view& input);
  Result<bool> TakeFrame(std::string_view& input, Effects& effects);

  Result<void> OnFrame(std::string_view frame, Effects& effects);
  Result<void> OnContext(std::string_view frame);
  Result<void> OnCall(IpcCaller caller, CallerContext context, std::string_view frame,
                      Effects& effects) const;
  Result<const IpcProtocol::RawHandler*> FindHandler(const hadoop::RequestHeader& method) const;

  const std::vector<IpcProtocol>& protocols_;
  const std::string peer_ip_;
  std::string unfinished_;
  bool greeted_ = false;
  std::optional<std::string> user_;
  std::string real_user_;
};

}  // namespace weft::wire
