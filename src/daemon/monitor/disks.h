#pragma once

#include <boost/json/fwd.hpp>
#include <cstdint>
#include <string>
#include <string_view>

namespace weft::monitor {

/// A disk, as its DataNode and the NameNodes show it.
struct DiskFigures {
  static constexpr std::string_view kWorking = "ok";
  static constexpr std::string_view kStalled = "stalled";
  static constexpr std::string_view kFailed = "failed";

  std::string id{};
  std::string directory{};
  std::string type{};
  std::string_view state = kWorking;
  std::uint64_t capacity_bytes = 0;
  std::uint64_t used_bytes = 0;
  std::uint64_t remaining_bytes = 0;
  std::uint64_t replicas = 0;
};

boost::json::object ToJson(const DiskFigures& disk);

}  // namespace weft::monitor
