#pragma once

#include <google/protobuf/message_lite.h>

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/clock.h"
#include "common/result.h"
#include "hadoop/hdfs.pb.h"
#include "wire/ipc_client.h"

namespace weft::client {

/// Whether a call may be sent again when it is not known to have run.
enum class Repeat : std::uint8_t { kSafe, kUnsafe };

/// Calls whichever NameNode of a nameservice is active. Thread-safe.
///
/// Within the retry window it waits for one that is starting, busy or standing by, and for one that
/// has gone away. A cluster that has never answered, or has stayed away for a whole window, is
/// reported at once until it answers.
class NameNode {
 public:
  using Message = google::protobuf::MessageLite;

  NameNode(const Clock& clock, std::span<const Address> addresses, const std::string& user,
           Duration retry_window);

  template <typename Response>
  Result<Response> Call(std::string_view method, const Message& request, Repeat repeat) {
    Response response;
    RETURN_IF_ERROR(CallWithin(retry_window_, method, request, response, repeat));
    return response;
  }

  /// For a method that returns nothing.
  Result<void> Run(std::string_view method, const Message& request, Repeat repeat) {
    hadoop::Empty response;
    return CallWithin(retry_window_, method, request, response, repeat);
  }

  /// For a method that answers yes or no.
  Result<bool> Ask(std::string_view method, const Message& request, Repeat repeat);

  /// Tries each NameNode at least once, however short the window.
  Result<void> CallWithin(Duration window, std::string_view method, const Message& request,
                          Message& response, Repeat repeat);

 private:
  struct Attempt {
    Result<void> outcome;
    bool may_retry = false;
  };

  Attempt Try(wire::IpcClient& server, std::string_view method, const Message& request,
              Message& response, Repeat repeat);

  const Clock& clock_;
  const Duration retry_window_;
  std::vector<std::unique_ptr<wire::IpcClient>> servers_;
  std::atomic<std::size_t> active_ = 0;
  std::atomic<bool> worth_waiting_for_ = false;
};

}  // namespace weft::client
