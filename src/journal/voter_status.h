#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/ids.h"
#include "common/latency.h"

namespace weft::journal {

/// What monitoring shows of one copy of a journal.
struct VoterStatus {
  /// It has been read from its disk. Until then the next five say nothing.
  bool loaded = false;
  std::string cluster_id;
  Epoch promised_epoch;
  /// That of its last entry.
  Epoch writer_epoch;
  TxId first;
  TxId last;
  /// As far as it has heard.
  TxId committed;

  // Since the daemon started.
  std::uint64_t entries_written = 0;
  std::uint64_t bytes_written = 0;
  std::optional<std::int64_t> last_write_unix_ms;
  /// Each writes a batch and syncs it.
  Latencies writes;

  /// Why it cannot take entries; empty if it can.
  std::string fault;

  std::uint64_t lag() const { return committed > last ? committed.value() - last.value() : 0; }
};

}  // namespace weft::journal
