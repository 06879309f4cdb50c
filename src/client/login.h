#pragma once

#include <string>

#include "wire/ipc_client.h"

namespace weft::client {

struct Login {
  std::string user;
  std::string real_user{};  ///< Who acts for `user`, if anybody does.
};

/// Whom a client speaks for unless it is told: `$HADOOP_PROXY_USER`, or else its own user.
Login DefaultLogin();
/// With the users of DefaultLogin.
wire::IpcClient::Options LoggedIn(wire::IpcClient::Options options);

}  // namespace weft::client
