#pragma once

#include "namenode/webhdfs/call.h"

// The JSON that several operations share.
namespace weft::namenode::web {

/// Hadoop's messages carry Java's -1 in unsigned fields.
inline std::int64_t Signed(std::uint64_t number) { return static_cast<std::int64_t>(number); }

std::string ModeText(const hadoop::FsPermission& permission);
json::object StatusJson(const hadoop::FileStatus& status);
/// The short form, as in a status.
json::object EcPolicyJson(const hadoop::ErasureCodingPolicy& policy);
json::array StorageTypeNames(const google::protobuf::RepeatedField<int>& types);

template <typename Items, typename Describe>
json::array ArrayOf(const Items& items, Describe describe) {
  json::array array;
  array.reserve(items.size());
  for (const auto& item : items) array.emplace_back(describe(item));
  return array;
}

/// `{"key": value}`, which braces alone could make an array of.
inline json::object Under(std::string_view key, json::value value) {
  json::object object;
  object.emplace(key, std::move(value));
  return object;
}

}  // namespace weft::namenode::web
