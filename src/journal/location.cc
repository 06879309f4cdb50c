#include "journal/location.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "common/nameservice.h"
#include "common/site.h"
#include "common/text.h"

namespace weft::journal {
namespace {

constexpr std::string_view kSharedEditsKey = "dfs.namenode.shared.edits.dir";
constexpr std::string_view kEditsKey = "dfs.namenode.edits.dir";
constexpr std::size_t kMaxJournalIdBytes = 255;

bool IsQuorumUri(const std::string& text) { return Uri::Parse(text).scheme == "qjournal"; }

// A long qjournal:// URI may be wrapped at a semicolon, where the line break begins no new item.
std::vector<std::string> EditsLocations(const Config& config, std::string_view key) {
  std::vector<std::string> locations;
  for (const std::string& item : config.GetList(key)) {
    const bool continues = !locations.empty() && IsQuorumUri(locations.back()) &&
                           (locations.back().ends_with(';') || item.starts_with(';'));
    (continues ? locations.back() : locations.emplace_back()) += item;
  }
  return locations;
}

// The id under `id_key`, or else the only one that `list_key` lists, or nothing.
std::string OwnId(const Config& config, std::string_view id_key, std::string_view list_key) {
  const std::vector<std::string> ids = config.GetList(id_key, config.GetString(list_key, ""));
  return ids.size() == 1 ? ids.front() : "";
}

// Among several, a NameNode may know itself by its address alone.
std::string OwnNameNodeId(const Config& config, const std::string& service) {
  std::string id = OwnId(config, "dfs.ha.namenode.id", "dfs.ha.namenodes." + service);
  if (!id.empty()) return id;
  const Result<Nameservice> local = LocalNameservice(config);
  if (!local) return "";
  const Result<std::size_t> index = ThisNameNode(config, *local);
  return index ? local->name_nodes[*index].id : "";
}

Result<Location> ParseQuorumUri(const std::string& text) {
  if (!IsQuorumUri(text)) {
    return Fail(Code::kInvalidArgument, "expected qjournal://host:port;host:port/id");
  }
  const Uri uri = Uri::Parse(text);
  Location location;
  const std::vector<std::string> path = absl::StrSplit(uri.path, '/', absl::SkipEmpty());
  if (path.size() != 1) return Fail(Code::kInvalidArgument, "its path must be one journal id");
  location.journal_id = path.front();
  RETURN_IF_ERROR(CheckJournalId(location.journal_id));

  const std::vector<std::string> hosts = absl::StrSplit(uri.authority, ';', absl::SkipWhitespace());
  if (hosts.empty()) return Fail(Code::kInvalidArgument, "it names no JournalNode");
  for (std::string host : hosts) {
    absl::StripAsciiWhitespace(&host);
    ASSIGN_OR_RETURN(Address address, Address::Parse(host, kJournalNodePort));
    if (std::ranges::count(location.journal_nodes, address) > 0) {
      return Fail(Code::kInvalidArgument, "it names {} twice", address.ToString());
    }
    location.journal_nodes.push_back(std::move(address));
  }
  return location;
}

}  // namespace

std::string NameNodeKey(const Config& config, std::string_view key) {
  std::string service = OwnId(config, "dfs.nameservice.id", "dfs.internal.nameservices");
  if (service.empty()) service = OwnId(config, "dfs.nameservice.id", "dfs.nameservices");
  const std::string node = OwnNameNodeId(config, service);
  for (const std::string& suffixed :
       {fmt::format("{}.{}.{}", key, service, node), fmt::format("{}.{}", key, service)}) {
    if (!config.GetList(suffixed).empty()) return suffixed;
  }
  return std::string(key);
}

Result<void> CheckJournalId(std::string_view id) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (id.empty() || id.size() > kMaxJournalIdBytes || id.front() == '.' ||
      !std::ranges::all_of(id, is_plain)) {
    return Fail(Code::kInvalidArgument,
                "'{}' is no journal id: use 1 to {} letters, digits, '-', '_' and '.', and no '.' "
                "first",
                Printable(id.substr(0, kMaxJournalIdBytes)), kMaxJournalIdBytes);
  }
  return {};
}

Result<Location> Location::From(const Config& config) {
  const std::string edits_key = NameNodeKey(config, kEditsKey);
  std::string key = NameNodeKey(config, kSharedEditsKey);
  std::vector<std::string> uris = EditsLocations(config, key);
  if (uris.empty()) {
    key = edits_key;
    uris = EditsLocations(config, key);
    std::erase_if(uris, [](const std::string& uri) { return !IsQuorumUri(uri); });
  }
  if (uris.size() > 1) return Fail(Code::kInvalidArgument, "{} names more than one journal", key);
  if (uris.size() == 1) {
    Result<Location> location = ParseQuorumUri(uris.front());
    if (!location) return location.error().While(fmt::format("{} is '{}'", key, uris.front()));
    location->unused_directories = EditsLocations(config, edits_key);
    std::erase_if(location->unused_directories, IsQuorumUri);
    return location;
  }

  if (config.GetList(key).empty()) key = NameNodeKey(config, kNameDirectoryKey);
  ASSIGN_OR_RETURN(const auto directories, StorageDirectories(config, key, "name"));
  if (directories.size() > 1) {
    return Fail(Code::kUnsupported,
                "{} lists {} directories, but the embedded journal has one copy: name one, on "
                "mirrored storage, or JournalNodes as qjournal://host:port;host:port/id",
                key, directories.size());
  }
  return Location{.directory = directories.front().path + "/journal"};
}

std::vector<std::string> Location::Voters() const {
  // Not the directory, which may move.
  if (embedded()) return {"the embedded journal"};
  std::vector<std::string> voters;
  voters.reserve(journal_nodes.size());
  for (const Address& address : journal_nodes) voters.push_back(address.ToString());
  return voters;
}

std::unique_ptr<Transport> Location::MakeTransport(Disk& disk, const Clock& clock) const {
  return embedded() ? EmbeddedTransport(disk, clock, directory) : JournalNodeTransport();
}

}  // namespace weft::journal
