#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "cli/inspect/findings.h"
#include "cli/inspect/known_keys.h"
#include "cli/shell/options.h"
#include "common/config_names.h"
#include "common/site_file.h"

namespace weft::cli {
namespace {

constexpr std::size_t kMaxTypingSlips = 2;

struct IgnoredKeys {
  std::string_view prefixes;
  Severity severity;
  std::string_view advice;
};

// The first that fits counts. Keys that fit none are other programs', such as YARN's.
constexpr auto kIgnoredKeys = std::to_array<IgnoredKeys>({
    {"weft.", Severity::kWarning, "Weft has no such key; remove it."},
    {"ha.zookeeper. ha.health-monitor. ha.failover-controller. dfs.ha.fencing. dfs.ha.zkfc.",
     Severity::kNote,
     "Weft fails over without ZooKeeper or fencing; HDFS no longer needs the key."},
    {"dfs.namenode.secondary. dfs.secondary. dfs.namenode.backup.", Severity::kNote,
     "Weft needs no secondary NameNode; back up with `hdfs dfsadmin -fetchImage`."},
    {"hadoop.security.group.mapping.", Severity::kWarning,
     "Weft asks the daemon's host for groups; have it know them, by SSSD or another NSS module."},
    {"dfs.client.", Severity::kNote, "Keep it only if Hadoop's clients read these files too."},
    {"dfs. net.topology.", Severity::kNote,
     "It has no effect on Weft's daemons; you can remove it."},
});

// Hadoop's own keys that look like one of Weft's with a nameservice after it.
constexpr std::string_view kKeysLikeSuffixed =
    "dfs.journalnode.edits.dir.perm dfs.namenode.edits.dir.minimum dfs.namenode.edits.dir.required "
    "dfs.namenode.name.dir.restore dfs.namenode.rpc-address.auxiliary-ports";

// The fewest insertions, deletions and changes of a character that turn one into the other.
std::size_t SlipsBetween(std::string_view a, std::string_view b) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > kMaxTypingSlips)
    return SIZE_MAX;
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool same = absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      const std::size_t best = std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j - 1] + 1});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

// Where the part of `key` ends that could be `known`'s name: after as many dots, if a suffix may
// follow.
std::size_t StemLength(std::string_view key, const KnownKey& known) {
  if (known.suffix == KnownKey::Suffix::kNone) return key.size();
  auto dots = std::ranges::count(known.name, '.');
  return std::ranges::find_if(key, [&](char c) { return c == '.' && dots-- == 0; }) - key.begin();
}

// The known key that `key` most nearly is, with its own suffix; or nothing.
std::optional<std::string> NearestKey(const std::string& key) {
  // Hadoop's keys for HTTPS are one letter from those for HTTP.
  if (absl::StrContains(key, ".https")) return std::nullopt;
  std::optional<std::string> nearest;
  std::size_t fewest = kMaxTypingSlips + 1;
  for (const KnownKey& known : KnownKeys()) {
    for (const std::size_t length : {key.size(), StemLength(key, known)}) {
      const std::size_t slips = SlipsBetween(std::string_view(key).substr(0, length), known.name);
      const std::string meant = std::string(known.name) + key.substr(length);
      if (slips >= fewest || meant == key) continue;
      fewest = slips;
      nearest = meant;
    }
  }
  return nearest;
}

// Every suffix that stands for a nameservice, or for a NameNode of one.
std::vector<std::string> NameNodeSuffixes(const Config& config) {
  std::vector<std::string> services = config.GetList("dfs.nameservices");
  std::ranges::copy(config.GetList("dfs.internal.nameservices"), std::back_inserter(services));
  std::vector<std::string> suffixes = services;
  for (const std::string& service : services) {
    for (const std::string& id : config.GetList("dfs.ha.namenodes." + service)) {
      suffixes.push_back(fmt::format("{}.{}", service, id));
    }
  }
  return suffixes;
}

// A user's name may have dots of its own.
bool NamesProxyRule(std::string_view suffix) {
  const std::size_t dot = suffix.rfind('.');
  return dot != std::string_view::npos && IsAmong(suffix.substr(dot + 1), "users groups hosts");
}

void CheckSuffix(const Config& config, const KnownKey& known, const std::string& key,
                 const std::string& file, Findings& findings) {
  const std::string suffix = key.substr(known.name.size() + 1);
  if (known.suffix == KnownKey::Suffix::kNameNode &&
      std::ranges::count(NameNodeSuffixes(config), suffix) == 0) {
    findings.push_back(
        {Severity::kWarning, "unknown-suffix",
         fmt::format("{} in {} is for {}, which is no listed nameservice or NameNode.", key, file,
                     suffix),
         "Correct its end, or list that in dfs.nameservices and dfs.ha.namenodes.NAMESERVICE."});
  }
  if (known.suffix == KnownKey::Suffix::kProxy && !NamesProxyRule(suffix)) {
    findings.push_back({Severity::kWarning, "unknown-suffix",
                        fmt::format("{} in {} is no proxy user's rule, and is ignored.", key, file),
                        "End it in NAME.users, NAME.groups or NAME.hosts."});
  }
}

void CheckKeyName(const Config& config, const std::string& key, const std::string& file,
                  Findings& findings) {
  if (const std::string_view current = CurrentKeyName(key); current != key) {
    findings.push_back({Severity::kNote, "renamed-key",
                        fmt::format("{} in {} is an old name, which still works.", key, file),
                        fmt::format("Rename it to {}.", current)});
    return;
  }
  if (FindKnownKey(key) != nullptr) return;
  for (const KnownKey& known : KnownKeys()) {
    const std::size_t stem = StemLength(key, known);
    if (key.substr(0, stem) != known.name || IsAmong(key, kKeysLikeSuffixed)) continue;
    CheckSuffix(config, known, key, file, findings);
    return;
  }
  if (const auto meant = NearestKey(key)) {
    findings.push_back({Severity::kWarning, "misspelt-key",
                        fmt::format("{} in {} is ignored, and looks misspelt.", key, file),
                        fmt::format("Change it to {}.", *meant)});
    return;
  }
  for (const IgnoredKeys& ignored : kIgnoredKeys) {
    const auto leads = [&](std::string_view prefix) { return key.starts_with(prefix); };
    if (std::ranges::none_of(Words(ignored.prefixes), leads)) continue;
    findings.push_back({ignored.severity, "ignored-key",
                        fmt::format("{} in {} is ignored.", key, file),
                        std::string(ignored.advice)});
    return;
  }
}

struct PlacedProperty {
  SiteProperty property;
  std::string file;
};

// Values are left out of the finding, since some are passwords.
void CheckRepeat(const PlacedProperty& earlier, const PlacedProperty& later, Findings& findings) {
  const std::string& key = later.property.name;
  if (earlier.property.value == later.property.value || later.property.value.empty()) return;
  if (earlier.property.is_final) {
    findings.push_back({Severity::kWarning, "final-key",
                        fmt::format("{} in {} is ignored, since {} makes it <final>.", key,
                                    later.file, earlier.file),
                        "Remove the setting that you do not mean."});
  } else if (earlier.file == later.file) {
    findings.push_back(
        {Severity::kWarning, "repeated-key",
         fmt::format("{} has two values in {}, and the later one counts.", key, later.file),
         "Remove the setting that you do not mean."});
  }
}

}  // namespace

void CheckKeys(const Config& config, const std::vector<std::string>& site_files,
               Findings& findings) {
  std::map<std::string, PlacedProperty, std::less<>> in_force;
  for (const std::string& file : site_files) {
    const Result<std::vector<SiteProperty>> properties = ReadSiteFile(file);
    if (!properties) {
      findings.push_back(
          {Severity::kError, "site-file", properties.error().message(), "Correct that."});
      continue;
    }
    for (const SiteProperty& property : *properties) {
      const PlacedProperty placed{property, file};
      const auto [entry, first] = in_force.emplace(CurrentKeyName(property.name), placed);
      if (first || entry->second.property.name != property.name) {
        CheckKeyName(config, property.name, file, findings);
      }
      if (property.value.empty() && FindKnownKey(CurrentKeyName(property.name)) != nullptr) {
        findings.push_back(
            {Severity::kNote, "empty-value",
             fmt::format("{} in {} has no value, and is ignored.", property.name, file),
             "Give it a <value>, or remove it."});
      }
      if (first) continue;
      CheckRepeat(entry->second, placed, findings);
      if (!entry->second.property.is_final) entry->second = placed;
    }
  }
}

}  // namespace weft::cli
