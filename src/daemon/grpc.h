#pragma once

#include <grpcpp/grpcpp.h>

#include <memory>
#include <string>

#include "common/address.h"
#include "common/fd.h"
#include "common/result.h"

// The one place where gRPC servers and channels get their credentials, limits and keep-alives.
namespace weft {

inline constexpr int kMaxGrpcMessageBytes = 64 << 20;

class GrpcServer {
 public:
  /// Serves `service`, which must outlive the server, on its own port.
  static Result<std::unique_ptr<GrpcServer>> Listen(const Address& address, grpc::Service& service);

  /// Serves only the connections given to Adopt.
  static Result<std::unique_ptr<GrpcServer>> WithoutPort(grpc::Service& service);

  /// Cancels open calls and waits for their handlers.
  ~GrpcServer();

  /// Thread-safe.
  void Adopt(Fd connection);

  std::uint16_t port() const { return static_cast<std::uint16_t>(port_); }

 private:
  GrpcServer() = default;

  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  std::unique_ptr<grpc::Server> server_;
  int port_ = 0;
};

/// A channel with a connection of its own, which it remakes within a fraction of a second of the
/// peer's return and gives up when the peer has been silent for 20 s.
std::shared_ptr<grpc::Channel> NewChannel(const Address& peer);

/// The caller's IP address.
std::string PeerIp(const grpc::ServerContextBase& context);

/// An Error's Code and message survive the round trip.
grpc::Status ToStatus(const Error& error);
Result<void> FromStatus(const grpc::Status& status);

}  // namespace weft
