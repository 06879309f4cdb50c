#include "daemon/grpc.h"

#include <absl/strings/str_replace.h>
#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>
#include <grpcpp/impl/service_type.h>

#include "common/log.h"
#include "common/text.h"
#include "wire/socket_address.h"

namespace weft {
namespace {

constexpr int kPingAfterMillis = 10'000;
constexpr int kPingTimeoutMillis = 10'000;

void LogForGrpc(gpr_log_func_args* entry) { LogWarning("gRPC: {}", entry->message); }

void PrepareProcess() {
  gpr_set_log_function(LogForGrpc);
  // Debian's Abseil keeps a graph of lock orders, at a cost to each of gRPC's many locks.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

void Configure(grpc::ServerBuilder& builder, grpc::Service& service) {
  PrepareProcess();
  builder.RegisterService(&service);
  builder.SetMaxReceiveMessageSize(kMaxGrpcMessageBytes);
  // Otherwise a second daemon could share a busy port unnoticed.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingAfterMillis);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMillis);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
}

}  // namespace

Result<std::unique_ptr<GrpcServer>> GrpcServer::Listen(const Address& address,
                                                       grpc::Service& service) {
  ASSIGN_OR_RETURN(const wire::SocketAddress local, wire::Resolve(address));
  std::unique_ptr<GrpcServer> server(new GrpcServer);
  grpc::ServerBuilder builder;
  Configure(builder, service);
  builder.AddListeningPort(local.Numeric().ToString(), grpc::InsecureServerCredentials(),
                           &server->port_);
  server->server_ = builder.BuildAndStart();
  if (!server->server_) {
    return Fail(Code::kIo, "listening on {}: the port is in use, or the address is not this host's",
                address.ToString());
  }
  return server;
}

Result<std::unique_ptr<GrpcServer>> GrpcServer::WithoutPort(grpc::Service& service) {
  std::unique_ptr<GrpcServer> server(new GrpcServer);
  grpc::ServerBuilder builder;
  Configure(builder, service);
  server->acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      grpc::InsecureServerCredentials());
  server->server_ = builder.BuildAndStart();
  if (!server->server_) return Fail(Code::kIo, "the gRPC server did not start");
  return server;
}

GrpcServer::~GrpcServer() {
  if (server_) server_->Shutdown(std::chrono::system_clock::now());
}

void GrpcServer::Adopt(Fd connection) {
  grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters parameters;
  parameters.fd = connection.Release();
  acceptor_->HandleNewConnection(&parameters);
}

std::shared_ptr<grpc::Channel> NewChannel(const Address& peer) {
  PrepareProcess();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxGrpcMessageBytes);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 250);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingAfterMillis);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMillis);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  return grpc::CreateCustomChannel("dns:///" + peer.ToString(), grpc::InsecureChannelCredentials(),
                                   arguments);
}

std::string PeerIp(const grpc::ServerContextBase& context) {
  // Such as "ipv4:127.0.0.1:4000" or "ipv6:%5B::1%5D:4000".
  const std::string peer = context.peer();
  const std::size_t start = peer.find(':') + 1;
  const std::string host = peer.substr(start, peer.rfind(':') - start);
  return absl::StrReplaceAll(host, {{"%5B", ""}, {"%5D", ""}, {"[", ""}, {"]", ""}});
}

grpc::Status ToStatus(const Error& error) {
  // The message travels in a header, and gRPC drops a call whose headers pass 8 KiB.
  constexpr std::size_t kMaxMessageBytes = 2048;
  return {grpc::StatusCode::ABORTED, error.message().substr(0, kMaxMessageBytes),
          std::to_string(static_cast<int>(error.code()))};
}

Result<void> FromStatus(const grpc::Status& status) {
  if (status.ok()) return {};
  if (const auto code = ParseInteger<std::uint8_t>(status.error_details())) {
    return Error(static_cast<Code>(*code), status.error_message());
  }
  switch (status.error_code()) {
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      return Error(Code::kTimeout, status.error_message());
    case grpc::StatusCode::UNAVAILABLE:
    case grpc::StatusCode::CANCELLED:
      return Error(Code::kUnreachable, status.error_message());
    case grpc::StatusCode::UNIMPLEMENTED:
      return Error(Code::kNoSuchMethod, "the peer does not offer this service");
    default:
      return Error(Code::kProtocol, status.error_message());
  }
}

}  // namespace weft
