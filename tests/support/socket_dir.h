#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "common/host.h"
#include "wire/domain_socket.h"

namespace weft::test {

/// A fresh directory in which a DataNode may put its socket, as it may not under /tmp.
class SocketDir {
 public:
  SocketDir() {
    for (const std::string& parent :
         {EnvironmentVariable("XDG_RUNTIME_DIR").value_or(""),
          EnvironmentVariable("HOME").value_or(""), std::filesystem::current_path().native(),
          std::string("/run")}) {
      path_ = parent + "/.weft-test-XXXXXX";
      if (!parent.empty() && wire::CheckSocketPath(path_) && mkdtemp(path_.data()) != nullptr)
        return;
    }
    throw std::runtime_error("no directory is fit for a domain socket");
  }
  SocketDir(const SocketDir&) = delete;
  SocketDir& operator=(const SocketDir&) = delete;
  ~SocketDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  /// For `dfs.domain.socket.path`.
  std::string pattern() const { return path_ + "/dn._PORT"; }

 private:
  std::string path_;
};

}  // namespace weft::test
