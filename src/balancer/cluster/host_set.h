#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "common/address.h"

namespace weft::balancer {

/// DataNodes as an operator lists them.
class HostSet {
 public:
  /// In lower case. Port 0 stands for every DataNode of the host.
  void Add(Address entry) { entries_.insert(std::move(entry)); }
  bool empty() const { return entries_.empty(); }

  /// By its IP address, or by the name that it gives itself.
  bool Has(const std::string& ip, const std::string& host_name, std::uint32_t port) const;

 private:
  std::set<Address> entries_;
};

}  // namespace weft::balancer
