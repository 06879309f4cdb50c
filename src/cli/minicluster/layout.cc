#include "cli/minicluster/layout.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <pugixml.hpp>
#include <random>

#include "common/disk.h"
#include "common/fd.h"

namespace weft::cli {
namespace {

using Settings = std::map<std::string, std::string>;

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
Result<void> WriteSiteFiles(const std::string& directory, const Settings& settings) {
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

}  // namespace

Result<void> LayOutMiniCluster(const std::string& directory, const MiniClusterShape& shape) {
  if (directory.find_first_of(",\n") != std::string::npos ||
      directory.find("${") != std::string::npos) {
    return Fail(Code::kInvalidArgument,
                "site files cannot name {}: it has a comma, a line break or \"${{\"", directory);
  }
  ASSIGN_OR_RETURN(const auto addresses,
                   FreeAddresses(1 + shape.journalnodes + (2 * shape.datanodes)));
  auto next_address = addresses.begin();

  Settings shared = shape.settings;
  shared.emplace("fs.defaultFS", "hdfs://" + *next_address++);
  std::map<std::string, Settings> daemons;
  daemons["nn0"] = {{"dfs.namenode.name.dir", directory + "/nn0/name"}};

  const std::vector<std::string> quorum(next_address, next_address + shape.journalnodes);
  if (!quorum.empty()) {
    shared.emplace("dfs.namenode.edits.dir",
                   fmt::format("qjournal://{}/minicluster", fmt::join(quorum, ";")));
  }
  for (int i = 0; i < shape.journalnodes; ++i) {
    daemons[fmt::format("jn{}", i)] = {
        {"dfs.journalnode.edits.dir", fmt::format("{}/jn{}/edits", directory, i)},
        {"dfs.journalnode.rpc-address", *next_address++}};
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
        {"dfs.datanode.ipc.address", *next_address++}};
  }

  for (auto& [name, settings] : daemons) {
    settings.insert(shared.begin(), shared.end());
    RETURN_IF_ERROR(WriteSiteFiles(fmt::format("{}/{}/conf", directory, name), settings));
  }
  return WriteSiteFiles(directory + "/conf", shared);
}

}  // namespace weft::cli
