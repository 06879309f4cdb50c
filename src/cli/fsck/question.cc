#include "cli/fsck/question.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <cstdio>

#include "cli/dfs/operands.h"
#include "cli/shell/options.h"
#include "common/nameservice.h"
#include "common/site.h"
#include "wire/http_client.h"

namespace weft::cli {
namespace {

constexpr Syntax kFsckSyntax = {
    .flags =
        "-files -blocks -locations -racks -replicaDetails -upgradedomains -openforwrite "
        "-maintenance -list-corruptfileblocks -move -delete -replicate -includeSnapshots "
        "-showprogress -storagepolicies --json"};

std::string QueryKeyOf(const std::string& flag) {
  if (flag == "-includeSnapshots") return flag.substr(1);
  return absl::AsciiStrToLower(absl::StrReplaceAll(flag, {{"-", ""}}));
}

/// As Hadoop's command finds it, for a NameNode that does not tell.
Result<Address> ConfiguredHttpAddress(const Config& config, const FileSystem& fs,
                                      const Address& rpc) {
  ASSIGN_OR_RETURN(const Nameservice service,
                   FindNameservice(config, Uri::Parse(fs.uri()).authority));
  const auto entry = std::ranges::find(service.name_nodes, rpc, &NameNodeEntry::address);
  const std::string_view key = wire::kNameNodeHttpKey;
  std::string text = config.GetString(key, "0.0.0.0");
  text = config.GetString(fmt::format("{}.{}", key, service.name), text);
  if (entry != service.name_nodes.end()) {
    text = config.GetString(fmt::format("{}.{}.{}", key, service.name, entry->id), text);
  }
  Result<Address> address = Address::Parse(text, wire::kNameNodeHttpPort);
  if (!address) return address.error().While(key);
  if (address->host == "0.0.0.0") address->host = rpc.host;
  return address;
}

}  // namespace

Result<FsckQuestion> FsckQuestion::Parse(Arguments arguments) {
  FsckQuestion question;
  auto& query = question.target_.query;
  bool takes_blocks = false;
  for (const std::string& word : arguments) {
    if (word == "-blockId") {
      query.emplace("blockId", "");
    } else if (word.starts_with('-') || word.empty()) {
      RETURN_IF_ERROR(Options::Parse(kFsckSyntax, {&word, 1}));
      query[QueryKeyOf(word)] = "1";
    } else if (takes_blocks) {
      query["blockId"] += word + ' ';
      continue;
    } else if (question.path_.empty()) {
      question.path_ = word;
    } else {
      return Fail(Code::kInvalidArgument, "can only operate on one path at a time '{}'", word);
    }
    takes_blocks = word == "-blockId";
  }
  if (question.path_.empty()) question.path_ = "/";
  return question;
}

Result<void> FsckQuestion::Direct(Shell& shell) {
  const Config& config = shell.config();
  if (target_.query.contains("delete")) RETURN_IF_ERROR(RequireNamedCluster(config, path_));
  ASSIGN_OR_RETURN(patience_,
                   config.GetDuration("dfs.client.fsck.read.timeout", std::chrono::minutes(1),
                                      std::chrono::milliseconds(1)));
  if (patience_ <= Duration::zero()) patience_ = std::chrono::days(1);
  ASSIGN_OR_RETURN(const Location location, shell.Locate(path_));
  const FileSystem& fs = *location.fs;
  ASSIGN_OR_RETURN(target_.query["path"], fs.Resolve(location.path));
  target_.query["ugi"] = fs.user();

  ASSIGN_OR_RETURN(const ActiveNameNode active, fs.admin().FindActive());
  // Apache's would do all that was asked, -delete too, and answer in prose.
  if (wants_json() && active.http_address.empty()) {
    return Fail(Code::kUnsupported, "--json needs a NameNode of Weft's, and {} is not one",
                active.address);
  }
  ASSIGN_OR_RETURN(const Address rpc, Address::Parse(active.address, 0));
  ASSIGN_OR_RETURN(server_, active.http_address.empty() ? ConfiguredHttpAddress(config, fs, rpc)
                                                        : Address::Parse(active.http_address, 0));
  if (!active.pool_id.empty()) target_.query["pool"] = active.pool_id;
  if (server_.host == kLoopback && rpc.host != kLoopback) {
    advice_ =
        fmt::format(". The HTTP port of {} is on its loopback: run fsck on that host, or set {}",
                    active.address, wire::kNameNodeHttpKey);
  }
  Warn(fmt::format("Connecting to namenode via http://{}{}", server_.ToString(),
                   target_.ToString()));
  return {};
}

Result<void> FsckQuestion::Ask(const std::function<void(std::string_view)>& take) const {
  wire::LineSplitter lines(take);
  bool answered = false;
  const Result<void> got =
      wire::HttpGet(server_, target_, patience_, [&](std::string_view text) -> Result<void> {
        answered = true;
        lines.Add(text);
        if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return {};
        return Fail(Code::kIo, "Unable to write to standard output");
      });
  if (!got) return Error(got.error().code(), got.error().message() + (answered ? "" : advice_));
  lines.Finish();
  return {};
}

}  // namespace weft::cli
