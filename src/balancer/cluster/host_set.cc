#include "balancer/cluster/host_set.h"

#include <absl/strings/ascii.h>

namespace weft::balancer {

bool HostSet::Has(const std::string& ip, const std::string& host_name, std::uint32_t port) const {
  const auto lists = [&](const std::string& host) {
    return entries_.contains({.host = host}) ||
           entries_.contains({.host = host, .port = static_cast<std::uint16_t>(port)});
  };
  return !empty() && (lists(ip) || lists(absl::AsciiStrToLower(host_name)));
}

}  // namespace weft::balancer
