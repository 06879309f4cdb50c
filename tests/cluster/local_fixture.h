#pragma once

#include <filesystem>

#include "cluster/client_fixture.h"
#include "support/socket_dir.h"

namespace weft::test {

/// As ClientFixture, and the DataNodes and their clients have short-circuit reads on.
class LocalFixture : protected SocketDir, public ClientFixture {
 protected:
  LocalFixture()
      : ClientFixture({{"dfs.domain.socket.path", pattern()},
                       {"dfs.client.read.shortcircuit", "true"},
                       {"dfs.domain.socket.disable.interval.seconds", "0"}}) {}

  /// How many descriptors this process has of files with `text` in their path.
  static int OpenFiles(std::string_view text) {
    int count = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code closed;
      count += std::filesystem::read_symlink(entry, closed).native().find(text) != std::string::npos
                   ? 1
                   : 0;
    }
    return count;
  }
};

}  // namespace weft::test
