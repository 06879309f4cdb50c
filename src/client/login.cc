#include "client/login.h"

#include "common/host.h"

namespace weft::client {

Login DefaultLogin() {
  std::string proxied = EnvironmentVariable("HADOOP_PROXY_USER").value_or("");
  if (proxied.empty()) return {.user = HadoopUserName()};
  return {.user = std::move(proxied), .real_user = HadoopUserName()};
}

wire::IpcClient::Options LoggedIn(wire::IpcClient::Options options) {
  Login login = DefaultLogin();
  options.user = std::move(login.user);
  options.real_user = std::move(login.real_user);
  return options;
}

}  // namespace weft::client
