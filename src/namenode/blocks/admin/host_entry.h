#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/host_address.h"
#include "common/result.h"

// The formats of Hadoop's hosts files. An error names the line.
namespace weft::namenode {

struct HostEntry {
  enum class Wish : std::uint8_t { kServe, kDecommission, kMaintain };

  /// Port 0 stands for every DataNode of the host.
  Address address;
  int line = 0;
  Wish wish = Wish::kServe;
  std::int64_t maintenance_end_unix_ms = INT64_MAX;
  std::string upgrade_domain;
};

/// `host` or `host:port`, between white space and `#` comments.
Result<std::vector<HostEntry>> ParsePlainHosts(std::string_view text);

/// An array of objects or, in the older form, one object after another.
Result<std::vector<HostEntry>> ParseJsonHosts(std::string_view text);

}  // namespace weft::namenode
