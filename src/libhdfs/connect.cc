#include <absl/strings/str_split.h>

#include <filesystem>
#include <map>

#include "common/address.h"
#include "common/host.h"
#include "libhdfs/handles.h"

struct hdfsBuilder {  // NOLINT(readability-identifier-naming)
  std::optional<std::string> name_node;
  tPort port = 0;
  std::string user;
  std::map<std::string, std::string> settings;
  /// A setter that returns nothing has run out of memory.
  bool incomplete = false;
};

namespace weft::libhdfs {
namespace {

/// Hadoop's libhdfs finds its site files on the class path, so its users have them there.
Result<Config> LoadSiteFiles() {
  if (EnvironmentVariable("HADOOP_CONF_DIR").value_or("").empty()) {
    const std::vector<std::string> entries =
        absl::StrSplit(EnvironmentVariable("CLASSPATH").value_or(""), ':', absl::SkipEmpty());
    for (const std::string& entry : entries) {
      std::error_code ignored;
      if (std::filesystem::exists(entry + "/core-site.xml", ignored)) return Config::Load(entry);
    }
  }
  return Config::FromEnvironment();
}

/// Empty for Weft's default.
Result<std::string> UriToConnectTo(const hdfsBuilder& builder, const Config& config) {
  if (!builder.name_node) return "file:///";
  const std::string& name = *builder.name_node;
  if (name == "default") return config.GetString("fs.defaultFS", "");
  const bool has_scheme = name.find("://") != std::string::npos;
  const Uri uri = Uri::Parse(has_scheme ? name : "hdfs://" + name);
  if (builder.port == 0 || uri.authority.empty()) return has_scheme ? name : "hdfs://" + name;
  ASSIGN_OR_RETURN(const Address address, Address::Parse(uri.authority, builder.port));
  if (address.port != builder.port) {
    return Fail(Code::kInvalidArgument, "{} has a port, and {} was given too", name, builder.port);
  }
  return fmt::format("{}://{}", uri.scheme, address.ToString());
}

Answer<hdfsFS> ConnectWith(const hdfsBuilder& builder) {
  if (builder.incomplete) return {Fail(Code::kIo, "out of memory"), ENOMEM};
  ASSIGN_OR_RETURN(Config config, LoadSiteFiles());
  for (const auto& [key, value] : builder.settings) RETURN_IF_ERROR(config.Set(key, value));
  ASSIGN_OR_RETURN(const std::string uri, UriToConnectTo(builder, config));
  if (Uri::Parse(uri).scheme == "file") return new hdfs_internal(MakeLocalTree());
  // An old fs.defaultFS may lack its scheme, which only libweft's own lookup allows.
  const ConnectOptions options{.uri = builder.name_node == "default" ? "" : uri,
                               .user = builder.user};
  ASSIGN_OR_RETURN(FileSystem fs, FileSystem::Connect(config, options));
  return new hdfs_internal(MakeClusterTree(std::move(fs)));
}

template <typename Change>
void ChangeBuilder(hdfsBuilder* builder, const Change& change) {
  if (builder == nullptr) return;
  try {
    change(*builder);
  } catch (const std::bad_alloc&) {
    builder->incomplete = true;
  }
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::Answer;
using weft::libhdfs::ChangeBuilder;
using weft::libhdfs::ErrnoIfFailed;
using weft::libhdfs::Guarded;
using weft::libhdfs::RequireArguments;

hdfsBuilder* hdfsNewBuilder() {
  return Guarded<hdfsBuilder*>([] { return new hdfsBuilder; });
}

void hdfsFreeBuilder(hdfsBuilder* builder) { delete builder; }

void hdfsBuilderSetNameNode(hdfsBuilder* builder, const char* name_node) {
  ChangeBuilder(builder, [&](hdfsBuilder& to) {
    to.name_node = name_node ? std::optional<std::string>(name_node) : std::nullopt;
  });
}

void hdfsBuilderSetNameNodePort(hdfsBuilder* builder, tPort port) {
  ChangeBuilder(builder, [&](hdfsBuilder& to) { to.port = port; });
}

void hdfsBuilderSetUserName(hdfsBuilder* builder, const char* user) {
  ChangeBuilder(builder, [&](hdfsBuilder& to) { to.user = user ? user : ""; });
}

void hdfsBuilderSetKerbTicketCachePath(hdfsBuilder* /*builder*/, const char* /*path*/) {}

void hdfsBuilderSetForceNewInstance(hdfsBuilder* /*builder*/) {}

int hdfsBuilderConfSetStr(hdfsBuilder* builder, const char* key, const char* value) {
  return -ErrnoIfFailed(Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(RequireArguments(builder, key));
    builder->settings[key] = value ? value : "";
    return 0;
  }));
}

hdfsFS hdfsBuilderConnect(hdfsBuilder* builder) {
  return Guarded<hdfsFS>([&]() -> Answer<hdfsFS> {
    const std::unique_ptr<hdfsBuilder> owned(builder);
    RETURN_IF_ERROR(RequireArguments(builder));
    return weft::libhdfs::ConnectWith(*owned);
  });
}

hdfsFS hdfsConnectAsUser(const char* name_node, tPort port, const char* user) {
  hdfsBuilder* const builder = hdfsNewBuilder();
  if (builder == nullptr) return nullptr;
  hdfsBuilderSetNameNode(builder, name_node);
  hdfsBuilderSetNameNodePort(builder, port);
  hdfsBuilderSetUserName(builder, user);
  return hdfsBuilderConnect(builder);
}

hdfsFS hdfsConnectAsUserNewInstance(const char* name_node, tPort port, const char* user) {
  return hdfsConnectAsUser(name_node, port, user);
}

hdfsFS hdfsConnect(const char* name_node, tPort port) {
  return hdfsConnectAsUser(name_node, port, nullptr);
}

hdfsFS hdfsConnectNewInstance(const char* name_node, tPort port) {
  return hdfsConnect(name_node, port);
}

int hdfsDisconnect(hdfsFS fs) {
  return Guarded<int>([&]() -> Answer<int> {
    if (fs && fs->origin.inherited()) return 0;
    const std::unique_ptr<hdfs_internal> owned(fs);
    if (!owned) return {weft::Fail(weft::Code::kIo, "the file system is NULL"), EBADF};
    return weft::libhdfs::ZeroIfDone(owned->CloseWriters());
  });
}

int hdfsConfGetStr(const char* key, char** value) {
  return ErrnoIfFailed(Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(RequireArguments(key, value));
    ASSIGN_OR_RETURN(const weft::Config config, weft::libhdfs::LoadSiteFiles());
    const std::optional<std::string> found = config.Find(key);
    *value = found ? weft::libhdfs::NewText(*found) : nullptr;
    return 0;
  }));
}

int hdfsConfGetInt(const char* key, int32_t* value) {
  return ErrnoIfFailed(Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(RequireArguments(key, value));
    ASSIGN_OR_RETURN(const weft::Config config, weft::libhdfs::LoadSiteFiles());
    ASSIGN_OR_RETURN(const std::int64_t found, config.GetInt(key, *value, INT32_MIN, INT32_MAX));
    *value = static_cast<int32_t>(found);
    return 0;
  }));
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is Hadoop's.
void hdfsConfStrFree(char* value) { delete[] value; }
