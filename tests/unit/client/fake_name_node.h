#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "hadoop/client_namenode.pb.h"
#include "weft/file_system.h"
#include "wire/ipc_server.h"

namespace weft::client {

/// Plays a role, and keeps a record of the calls that it gets. Every path exists, but `/missing`,
/// and a file's length is the size of its path. A directory holds `a`, `b` and `c`, one to a page.
class FakeNameNode {
 public:
  struct Seen {
    std::string method;
    wire::IpcCaller caller;
  };

  explicit FakeNameNode(hadoop::HaServiceState first_role);
  ~FakeNameNode() { Stop(); }

  const Address& address() const { return address_; }
  void Stop() { server_.reset(); }
  std::vector<wire::IpcCaller> CallsOf(std::string_view method);

  /// From now on calls get no answer, not even questions about its role.
  void FallSilent();
  /// Answers the calls that it has kept, newest first, and all later ones.
  void Resume();

  std::atomic<hadoop::HaServiceState> role;
  std::atomic<std::int64_t> state_id = 0;  ///< Each change adds one.
  std::atomic<bool> in_safe_mode = false;
  /// What an observer says to every read, unless it is kIo.
  std::atomic<Code> observer_refusal = Code::kIo;

 private:
  template <typename Request, typename Response>
  void Add(wire::IpcProtocol& protocol, const std::string& method,
           const std::function<void(const Request&, Response&)>& answer);
  Result<void> Admit(const std::string& method, const wire::IpcCaller& caller);

  std::mutex mutex_;  // Guards the next three.
  std::vector<Seen> seen_;
  bool silent_ = false;
  std::vector<std::function<void()>> kept_;
  Address address_;
  std::unique_ptr<wire::IpcServer> server_;
};

using Settings = std::vector<std::pair<std::string, std::string>>;

/// A client of the nameservice `main`.
FileSystem ConnectTo(const std::vector<Address>& namenodes, const Settings& settings = {});

}  // namespace weft::client
