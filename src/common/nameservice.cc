#include "common/nameservice.h"

#include <algorithm>
#include <memory>

#include "common/own_address.h"
#include "common/site.h"

namespace weft {
namespace {

constexpr std::string_view kRpcAddressKey = "dfs.namenode.rpc-address";

Result<NameNodeEntry> EntryAt(std::string_view key, std::string_view text, std::string id = {}) {
  Result<Address> address = Address::Parse(text, kNameNodePort);
  if (!address) return address.error().While(key);
  return NameNodeEntry{.id = std::move(id), .address = *std::move(address)};
}

/// It has no NameNodes if `name` is not a nameservice.
Result<Nameservice> Described(const Config& config, const std::string& name) {
  const std::string stem = fmt::format("{}.{}", kRpcAddressKey, name);
  const std::string list_key = "dfs.ha.namenodes." + name;
  std::vector<std::string> ids = config.GetList(list_key);
  if (ids.empty() && config.Find(stem)) ids.emplace_back();

  Nameservice nameservice{.name = name};
  for (const std::string& id : ids) {
    if (std::ranges::count(ids, id) > 1) {
      return Fail(Code::kInvalidArgument, "{} names {} twice", list_key, id);
    }
    const std::string key = id.empty() ? stem : fmt::format("{}.{}", stem, id);
    const auto text = config.Find(key);
    if (!text) return Fail(Code::kInvalidArgument, "{} is not set", key);
    ASSIGN_OR_RETURN(nameservice.name_nodes.emplace_back(), EntryAt(key, *text, id));
  }
  return nameservice;
}

Result<Nameservice> Alone(std::string_view key, std::string_view text) {
  ASSIGN_OR_RETURN(NameNodeEntry entry, EntryAt(key, text));
  return Nameservice{.name_nodes = {std::move(entry)}};
}

Result<std::string> DefaultAuthority(const Config& config) {
  const auto text = config.Find("fs.defaultFS");
  if (!text) return std::string(kLoopback);
  // Hadoop still takes a bare host:port here.
  if (text->find('/') == std::string::npos) return *text;
  Uri uri = Uri::Parse(*text);
  if (uri.scheme != "hdfs" || uri.authority.empty()) {
    return Fail(Code::kInvalidArgument, "fs.defaultFS is \"{}\", not hdfs://HOST[:PORT]", *text);
  }
  return std::move(uri.authority);
}

}  // namespace

std::vector<Address> Nameservice::Addresses() const {
  std::vector<Address> addresses;
  addresses.reserve(name_nodes.size());
  for (const NameNodeEntry& entry : name_nodes) addresses.push_back(entry.address);
  return addresses;
}

Result<Nameservice> FindNameservice(const Config& config, std::string_view authority) {
  std::string name(authority);
  if (name.empty()) {
    ASSIGN_OR_RETURN(name, DefaultAuthority(config));
  }
  // Hadoop allows the default port after a nameservice's name, and stored paths often have it.
  const std::string default_port = fmt::format(":{}", kNameNodePort);
  const std::size_t port_bytes = name.ends_with(default_port) ? default_port.size() : 0;
  ASSIGN_OR_RETURN(Nameservice nameservice,
                   Described(config, name.substr(0, name.size() - port_bytes)));
  if (nameservice.name_nodes.empty()) return Alone("the NameNode's address", name);
  return nameservice;
}

Result<Nameservice> LocalNameservice(const Config& config) {
  const std::vector<std::string> names =
      config.GetList("dfs.internal.nameservices", config.GetString("dfs.nameservices", ""));
  if (names.size() > 1) {
    return Fail(Code::kUnsupported,
                "dfs.nameservices names {}; a cluster has one nameservice, which "
                "dfs.internal.nameservices can choose",
                fmt::join(names, ", "));
  }
  if (!names.empty()) {
    ASSIGN_OR_RETURN(Nameservice nameservice, Described(config, names.front()));
    if (!nameservice.name_nodes.empty()) return nameservice;
  }
  if (const auto text = config.Find(kRpcAddressKey)) return Alone(kRpcAddressKey, *text);
  return FindNameservice(config, "");
}

Result<std::size_t> ThisNameNode(const Config& config, const Nameservice& nameservice) {
  constexpr std::string_view kIdKey = "dfs.ha.namenode.id";
  const std::vector<NameNodeEntry>& entries = nameservice.name_nodes;
  if (entries.size() == 1) return std::size_t{0};
  const std::optional<std::string> id = config.Find(kIdKey);
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (id ? entries[i].id == *id : IsOwnAddress(entries[i].address.host)) matches.push_back(i);
  }
  if (matches.size() == 1) return matches.front();
  if (id) {
    return Fail(Code::kInvalidArgument, "{} is {}, which dfs.ha.namenodes.{} does not list", kIdKey,
                *id, nameservice.name);
  }
  return Fail(Code::kInvalidArgument,
              "{} of the NameNodes of {} have an address on this host; set {} to say which this is",
              matches.size(), nameservice.name, kIdKey);
}

}  // namespace weft
