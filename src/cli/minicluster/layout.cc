#include "cli/minicluster/layout.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <pugixml.hpp>
#include <random>
#include <span>

#include "common/disk.h"
#include "common/fd.h"
#include "common/site_file.h"

namespace weft::cli {
namespace {

constexpr std::string_view kNameservice = "minicluster";

bool PortIsFree(std::uint16_t port) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

/// From below the range that outgoing connections take, so that they stay free across a restart.
Result<std::vector<std::string>> FreeAddresses(std::size_t count) {
  constexpr unsigned kFirstPort = 10000;
  constexpr unsigned kPorts = 22000;
  const unsigned start = std::random_device()() % kPorts;
  std::vector<std::string> addresses;
  for (unsigned i = 0; i < kPorts; ++i) {
    const auto port = static_cast<std::uint16_t>(kFirstPort + ((start + i) % kPorts));
    if (PortIsFree(port)) addresses.push_back(fmt::format("127.0.0.1:{}", port));
    if (addresses.size() == count) return addresses;
  }
  return Fail(Code::kIo, "loopback has fewer than {} free ports", count);
}

/// Hadoop's own tools read keys that are not HDFS's from core-site.xml alone.
Result<void> WriteSiteFiles(const std::string& directory, const SiteSettings& settings) {
  RETURN_IF_ERROR(LocalDisk().CreateDirectories(directory));
  for (const bool hdfs : {true, false}) {
    pugi::xml_document document;
    pugi::xml_node root = document.append_child("configuration");
    for (const auto& [key, value] : settings) {
      if ((key.starts_with("dfs.") || key.starts_with("weft.")) != hdfs) continue;
      pugi::xml_node property = root.append_child("property");
      property.append_child("name").text() = key.c_str();
      property.append_child("value").text() = value.c_str();
    }
    const std::string path = directory + (hdfs ? "/hdfs-site.xml" : "/core-site.xml");
    if (!document.save_file(path.c_str(), "  ")) return SystemError(errno, "writing " + path);
  }
  return {};
}

Result<SiteSettings> ReadSiteFiles(const std::string& directory) {
  SiteSettings settings;
  for (const char* file : {"/core-site.xml", "/hdfs-site.xml"}) {
    ASSIGN_OR_RETURN(const auto properties, ReadSiteFile(directory + file));
    for (const SiteProperty& property : properties) settings[property.name] = property.value;
  }
  return settings;
}

/// How clients and daemons find the NameNodes, and those their journal.
SiteSettings NameserviceSettings(std::span<const std::string> namenodes,
                                 std::span<const std::string> journalnodes) {
  const std::string journal =
      fmt::format("qjournal://{}/{}", fmt::join(journalnodes, ";"), kNameservice);
  SiteSettings settings;
  if (namenodes.size() == 1) {
    settings["fs.defaultFS"] = "hdfs://" + namenodes.front();
    if (!journalnodes.empty()) settings["dfs.namenode.edits.dir"] = journal;
    return settings;
  }
  std::vector<std::string> ids;
  for (const std::string& address : namenodes) {
    ids.push_back(fmt::format("nn{}", ids.size()));
    settings[fmt::format("dfs.namenode.rpc-address.{}.{}", kNameservice, ids.back())] = address;
  }
  settings["fs.defaultFS"] = fmt::format("hdfs://{}", kNameservice);
  settings["dfs.nameservices"] = kNameservice;
  settings[fmt::format("dfs.ha.namenodes.{}", kNameservice)] =
      fmt::format("{}", fmt::join(ids, ","));
  settings["dfs.namenode.shared.edits.dir"] = journal;
  settings[fmt::format("dfs.client.failover.proxy.provider.{}", kNameservice)] =
      "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider";
  return settings;
}

SiteSettings JournalNodeSettings(const std::string& home, const std::string& address,
                                 const std::string& http_address) {
  return {{"dfs.journalnode.edits.dir", home + "/edits"},
          {"dfs.journalnode.rpc-address", address},
          {"dfs.journalnode.http-address", http_address}};
}

}  // namespace

Result<void> LayOutMiniCluster(const std::string& directory, const MiniClusterShape& shape) {
  if (directory.find_first_of(",\n") != std::string::npos ||
      directory.find("${") != std::string::npos) {
    return Fail(Code::kInvalidArgument,
                "site files cannot name {}: it has a comma, a line break or \"${{\"", directory);
  }
  if (shape.namenodes > 1 && shape.journalnodes == 0) {
    return Fail(Code::kInvalidArgument, "several NameNodes need JournalNodes");
  }
  ASSIGN_OR_RETURN(
      const auto addresses,
      FreeAddresses((2 * (shape.namenodes + shape.journalnodes)) + (3 * shape.datanodes)));
  const auto namenodes = std::span(addresses).first(shape.namenodes);
  const auto journalnodes = std::span(addresses).subspan(shape.namenodes, shape.journalnodes);
  auto next_address = journalnodes.end();

  SiteSettings shared = shape.settings;
  shared.merge(NameserviceSettings(namenodes, journalnodes));
  std::map<std::string, SiteSettings> daemons;
  for (int i = 0; i < shape.namenodes; ++i) {
    const std::string name = fmt::format("nn{}", i);
    daemons[name] = {{"dfs.namenode.name.dir", fmt::format("{}/{}/name", directory, name)}};
    if (shape.namenodes > 1) daemons[name]["dfs.ha.namenode.id"] = name;
    const std::string suffix = shape.namenodes > 1 ? fmt::format(".{}.{}", kNameservice, name) : "";
    shared.emplace("dfs.namenode.http-address" + suffix, *next_address++);
  }
  for (int i = 0; i < shape.journalnodes; ++i) {
    daemons[fmt::format("jn{}", i)] =
        JournalNodeSettings(fmt::format("{}/jn{}", directory, i), journalnodes[i], *next_address++);
  }
  for (int i = 0; i < shape.datanodes; ++i) {
    std::vector<std::string> disks;
    disks.reserve(shape.disks);
    for (int disk = 0; disk < shape.disks; ++disk) {
      disks.push_back(fmt::format("{}/dn{}/disk{}", directory, i, disk));
    }
    daemons[fmt::format("dn{}", i)] = {
        {"dfs.datanode.data.dir", fmt::format("{}", fmt::join(disks, ","))},
        {"dfs.datanode.hostname", "127.0.0.1"},
        {"dfs.datanode.address", *next_address++},
        {"dfs.datanode.ipc.address", *next_address++},
        {"dfs.datanode.http.address", *next_address++}};
  }

  for (auto& [name, settings] : daemons) {
    settings.insert(shared.begin(), shared.end());
    RETURN_IF_ERROR(WriteSiteFiles(fmt::format("{}/{}/conf", directory, name), settings));
  }
  return WriteSiteFiles(directory + "/conf", shared);
}

Result<void> LayOutJournalNode(const std::string& directory, const std::string& name) {
  const std::string home = fmt::format("{}/{}", directory, name);
  ASSIGN_OR_RETURN(const auto addresses, FreeAddresses(2));
  SiteSettings settings = JournalNodeSettings(home, addresses.front(), addresses.back());
  ASSIGN_OR_RETURN(SiteSettings shared, ReadSiteFiles(directory + "/conf"));
  settings.merge(shared);
  return WriteSiteFiles(home + "/conf", settings);
}

Result<void> AmendSiteFiles(const std::string& conf_directory, const SiteSettings& changes) {
  ASSIGN_OR_RETURN(SiteSettings settings, ReadSiteFiles(conf_directory));
  for (const auto& [key, value] : changes) settings[key] = value;
  return WriteSiteFiles(conf_directory, settings);
}

}  // namespace weft::cli
