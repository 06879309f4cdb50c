#pragma once

#include <array>
#include <string_view>

#include "common/latency.h"

namespace weft::datanode {

/// Hadoop's names for the operations from kWriteBlock on.
inline constexpr std::array<std::string_view, 11> kOpNames = {"WRITE_BLOCK",
                                                              "READ_BLOCK",
                                                              "READ_METADATA",
                                                              "REPLACE_BLOCK",
                                                              "COPY_BLOCK",
                                                              "BLOCK_CHECKSUM",
                                                              "TRANSFER_BLOCK",
                                                              "REQUEST_SHORT_CIRCUIT_FDS",
                                                              "RELEASE_SHORT_CIRCUIT_FDS",
                                                              "REQUEST_SHORT_CIRCUIT_SHM",
                                                              "BLOCK_GROUP_CHECKSUM"};

/// What has passed the data port, for clients and for other DataNodes.
struct TransferMeters {
  Counter bytes_read;
  Counter bytes_written;
  std::array<LatencyMeter, kOpNames.size()> operations;
};

}  // namespace weft::datanode
