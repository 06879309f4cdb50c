#include "wire/ipc_session.h"

#include <algorithm>

#include "wire/ha_protocols.h"

namespace weft::wire {
namespace {

using hadoop::RpcResponseHeader;

constexpr std::size_t kPreambleBytes = 7;
constexpr std::size_t kMaxUserNameBytes = 1024;
constexpr std::size_t kMaxClientIdBytes = 64;
constexpr std::size_t kMaxErrorMessageBytes = 64 * kKiB;

RpcResponseHeader ResponseHeader(const IpcCaller& caller, RpcResponseHeader::RpcStatus status,
                                 std::optional<std::int64_t> state_id) {
  RpcResponseHeader header;
  header.set_call_id(static_cast<std::uint32_t>(caller.call_id));
  header.set_status(status);
  header.set_server_ipc_version_num(kIpcVersion);
  header.set_client_id(caller.client_id);
  if (state_id) header.set_state_id(*state_id);
  return header;
}

std::string_view IoExceptionOf(const hadoop::RequestHeader& method) {
  if (method.declaring_class_protocol_name() != kHaServiceProtocol) return {};
  return method.method_name() == "monitorHealth" ? "org.apache.hadoop.ha.HealthCheckFailedException"
                                                 : "org.apache.hadoop.ha.ServiceFailedException";
}

std::string_view ExceptionToSend(const Error& error, std::string_view io_exception) {
  if (error.code() == Code::kIo && !io_exception.empty()) return io_exception;
  return ExceptionClassOf(error.code());
}

std::string FailureFrame(const IpcCaller& caller, RpcResponseHeader::RpcStatus status,
                         RpcResponseHeader::RpcErrorCode detail, const Error& error,
                         std::optional<std::int64_t> state_id = {},
                         std::string_view io_exception = {}) {
  RpcResponseHeader header = ResponseHeader(caller, status, state_id);
  header.set_error_detail(detail);
  header.set_exception_class_name(std::string(ExceptionToSend(error, io_exception)));
  header.set_error_msg(error.message().substr(0, kMaxErrorMessageBytes));
  return Frame({&header});
}

CallerContext ContextIn(const hadoop::RpcRequestHeader& header) {
  if (!header.has_caller_context()) return {};
  const hadoop::CallerContext& sent = header.caller_context();
  return {.text = sent.context().substr(0, CallerContext::kMaxBytes),
          .signature = sent.signature().size() > CallerContext::kMaxBytes ? "" : sent.signature()};
}

/// A Java client that holds any token opens with SASL; success tells it to go on without.
Result<void> AnswerSasl(std::string_view frame, std::string& send) {
  hadoop::RpcSasl step;
  RETURN_IF_ERROR(TakeDelimited(frame, step));
  if (step.state() != hadoop::RpcSasl::NEGOTIATE) {
    return Fail(Code::kProtocol, "this server offers only simple authentication");
  }
  step.Clear();
  step.set_state(hadoop::RpcSasl::SUCCESS);
  send += SuccessFrame({.call_id = kSaslCallId}, step);
  return {};
}

}  // namespace

std::string SuccessFrame(const IpcCaller& caller, const google::protobuf::MessageLite& response,
                         std::optional<std::int64_t> state_id) {
  const RpcResponseHeader header = ResponseHeader(caller, RpcResponseHeader::SUCCESS, state_id);
  std::string frame = Frame({&header, &response});
  if (frame.size() <= kMaxIpcFrameBytes) return frame;
  return ErrorFrame(caller, Fail(Code::kIo, "the reply has {} bytes, past the limit of {}",
                                 frame.size(), kMaxIpcFrameBytes));
}

std::string ErrorFrame(const IpcCaller& caller, const Error& error,
                       std::optional<std::int64_t> state_id, std::string_view io_exception) {
  return FailureFrame(caller, RpcResponseHeader::ERROR,
                      error.code() == Code::kNoSuchMethod ? RpcResponseHeader::ERROR_NO_SUCH_METHOD
                                                          : RpcResponseHeader::ERROR_APPLICATION,
                      error, state_id, io_exception);
}

IpcSession::Effects IpcSession::OnBytes(std::string_view bytes, std::size_t room) {
  // A frame takes memory only as it arrives, whatever length it claims.
  const bool continues = !unfinished_.empty();
  if (continues) unfinished_ += bytes;
  std::string_view input = continues ? unfinished_ : bytes;

  Effects effects;
  Result<bool> took = true;
  while (took && *took) took = greeted_ ? TakeFrame(input, effects) : TakePreamble(input);
  if (took && input.size() > room) {
    took = Fail(Code::kRetryLater, "the server has no room for a request of over {} bytes", room);
  }
  if (!took) {
    input = {};
    effects.fatal = took.error();
    effects.send += FailureFrame({.call_id = kUnknownCallId}, RpcResponseHeader::FATAL,
                                 RpcResponseHeader::FATAL_INVALID_RPC_HEADER, took.error());
  }
  if (!continues || input.size() != unfinished_.size()) std::string(input).swap(unfinished_);
  return effects;
}

Result<bool> IpcSession::TakePreamble(std::string_view& input) {
  if (input.size() < kPreambleBytes) return false;
  if (!input.starts_with(kIpcMagic)) {
    return Fail(Code::kProtocol, "this is a Hadoop IPC port, and the request is not Hadoop IPC");
  }
  if (const std::uint8_t version = AsBytes(input)[kIpcMagic.size()]; version != kIpcVersion) {
    return Fail(Code::kProtocol, "the client speaks IPC version {}, not {}", version, kIpcVersion);
  }
  input.remove_prefix(kPreambleBytes);
  greeted_ = true;
  return true;
}

Result<bool> IpcSession::TakeFrame(std::string_view& input, Effects& effects) {
  constexpr std::size_t kLengthBytes = sizeof(std::uint32_t);
  if (input.size() < kLengthBytes) return false;
  const auto length = LoadBigEndian<std::uint32_t>(AsBytes(input).data());
  if (length > kMaxIpcFrameBytes) {
    return Fail(Code::kProtocol, "a request of {} bytes is past the limit of {}", length,
                kMaxIpcFrameBytes);
  }
  if (input.size() - kLengthBytes < length) return false;
  RETURN_IF_ERROR(OnFrame(input.substr(kLengthBytes, length), effects));
  input.remove_prefix(kLengthBytes + length);
  return true;
}

Result<void> IpcSession::OnFrame(std::string_view frame, Effects& effects) {
  hadoop::RpcRequestHeader header;
  RETURN_IF_ERROR(TakeDelimited(frame, header));
  if (header.call_id() == kPingCallId) return {};
  if (header.call_id() == kSaslCallId && !user_) return AnswerSasl(frame, effects.send);
  if (header.call_id() == kContextCallId && !user_) return OnContext(frame);
  if (header.call_id() < 0) {
    return Fail(Code::kProtocol, "call id {} is out of place", header.call_id());
  }
  if (!user_) return Fail(Code::kProtocol, "a call came before the connection context");
  if (header.rpc_kind() != hadoop::RPC_PROTOCOL_BUFFER) {
    return Fail(Code::kProtocol, "only Protocol Buffers calls are served");
  }
  if (header.client_id().size() > kMaxClientIdBytes) {
    return Fail(Code::kProtocol, "a client id has at most {} bytes", kMaxClientIdBytes);
  }
  return OnCall(
      {.user = *user_,
       .ip = peer_ip_,
       .client_id = std::move(*header.mutable_client_id()),
       .call_id = header.call_id(),
       .retry_count = std::max(0, header.retry_count()),
       .state_id = header.has_state_id() ? std::optional(header.state_id()) : std::nullopt,
       .real_user = real_user_},
      ContextIn(header), frame, effects);
}

Result<void> IpcSession::OnContext(std::string_view frame) {
  hadoop::IpcConnectionContext context;
  RETURN_IF_ERROR(TakeDelimited(frame, context));
  const hadoop::UserInformation& user = context.user_info();
  if (user.effective_user().empty() ||
      std::max(user.effective_user().size(), user.real_user().size()) > kMaxUserNameBytes) {
    return Fail(Code::kProtocol, "the connection must name a user, in at most {} bytes",
                kMaxUserNameBytes);
  }
  if (user.real_user() != user.effective_user()) real_user_ = user.real_user();
  user_ = user.effective_user();
  return {};
}

Result<void> IpcSession::OnCall(IpcCaller caller, CallerContext context, std::string_view frame,
                                Effects& effects) const {
  hadoop::RequestHeader method;
  RETURN_IF_ERROR(TakeDelimited(frame, method));
  if (const auto handler = FindHandler(method)) {
    effects.calls.push_back({.caller = std::move(caller),
                             .handler = *handler,
                             .request = std::string(frame),
                             .io_exception = IoExceptionOf(method),
                             .context = std::move(context)});
  } else {
    effects.send += ErrorFrame(caller, handler.error());
  }
  return {};
}

Result<const IpcProtocol::RawHandler*> IpcSession::FindHandler(
    const hadoop::RequestHeader& method) const {
  const std::string& name = method.declaring_class_protocol_name();
  const auto protocol = std::ranges::find(protocols_, name, &IpcProtocol::name);
  if (protocol == protocols_.end()) return Fail(Code::kProtocol, "unknown protocol {}", name);
  if (method.client_protocol_version() != kProtocolVersion) {
    return Fail(Code::kProtocol, "the client speaks version {} of {}, not {}",
                method.client_protocol_version(), name, kProtocolVersion);
  }
  if (const IpcProtocol::RawHandler* handler = protocol->Find(method.method_name())) return handler;
  return Fail(Code::kNoSuchMethod, "{} has no method {}", name, method.method_name());
}

}  // namespace weft::wire
