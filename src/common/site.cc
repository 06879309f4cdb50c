#include "common/site.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "common/text.h"

namespace weft {
namespace {

Result<std::string> PercentDecoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at];
      continue;
    }
    const std::string_view digits = text.substr(at + 1, 2);
    const auto byte = ParseInteger<std::uint8_t>(digits, 16);
    if (digits.size() != 2 || !byte) {
      return Fail(Code::kInvalidArgument, "\"{}\" has a malformed % escape", text);
    }
    decoded += static_cast<char>(*byte);
    at += 2;
  }
  return decoded;
}

Result<StorageDirectory> ParseStorageDirectory(std::string_view text) {
  constexpr std::array<std::string_view, 5> kTypes = {"DISK", "SSD", "ARCHIVE", "RAM_DISK",
                                                      "NVDIMM"};
  StorageDirectory directory{.path = std::string(text), .type = "DISK"};
  if (const auto close = text.find(']'); text.starts_with('[') && close != std::string_view::npos) {
    directory.type = absl::AsciiStrToUpper(std::string(text.substr(1, close - 1)));
    directory.path = text.substr(close + 1);
    absl::StripAsciiWhitespace(&directory.path);
    if (std::ranges::find(kTypes, directory.type) == kTypes.end()) {
      return Fail(Code::kInvalidArgument, "\"{}\" has an unknown storage type", text);
    }
  }
  if (text.find("${") != std::string_view::npos) {
    return Fail(Code::kInvalidArgument, "\"{}\" has a variable that is not set", text);
  }
  const Uri uri = Uri::Parse(directory.path);
  if ((!uri.scheme.empty() && uri.scheme != "file") || !uri.authority.empty() || uri.path.empty()) {
    return Fail(Code::kInvalidArgument, "\"{}\" is neither a path nor a file:/// URI", text);
  }
  if (!uri.scheme.empty()) {
    ASSIGN_OR_RETURN(directory.path, PercentDecoded(uri.path));
  }
  ASSIGN_OR_RETURN(directory.path, AbsoluteDirectory(directory.path));
  return directory;
}

}  // namespace

Result<Address> ListenAddress(const Config& config, std::string_view key,
                              std::uint16_t default_port) {
  const bool exposed = config.Find("hadoop.security.authentication").has_value();
  Result<Address> address =
      Address::Parse(config.GetString(key, exposed ? "0.0.0.0" : kLoopback), default_port);
  if (!address) return address.error().While(key);
  return address;
}

Result<std::string> AbsoluteDirectory(const std::string& directory) {
  std::error_code error;
  std::string path = std::filesystem::absolute(directory, error).lexically_normal();
  if (error) return SystemError(error.value(), "\"" + directory + "\"");
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

Result<std::vector<StorageDirectory>> StorageDirectories(const Config& config, std::string_view key,
                                                         std::string_view default_leaf) {
  std::vector<std::string> items = config.GetList(key);
  if (items.empty()) {
    // As a variable, for which a property of Java's may stand.
    Config filled = config;
    RETURN_IF_ERROR(filled.Set(key, fmt::format("${{hadoop.tmp.dir}}/dfs/{}", default_leaf)));
    items.push_back(filled.GetString(key, ""));
  }
  std::vector<StorageDirectory> directories;
  for (const std::string& item : items) {
    Result<StorageDirectory> directory = ParseStorageDirectory(item);
    if (!directory) return directory.error().While(key);
    if (std::ranges::count(directories, directory->path, &StorageDirectory::path) != 0) {
      return Fail(Code::kInvalidArgument, "{} names {} twice", key, directory->path);
    }
    directories.push_back(*std::move(directory));
  }
  return directories;
}

}  // namespace weft
