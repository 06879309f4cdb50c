#pragma once

#include <mutex>

#include "weft/streams.h"

namespace weft::client {

/// Adds up what the readers of one stream fetch. Thread-safe.
class ReadMeter {
 public:
  void Add(const ReadStatistics& more) {
    const std::scoped_lock lock(mutex_);
    total_.bytes += more.bytes;
    total_.local_bytes += more.local_bytes;
    total_.short_circuit_bytes += more.short_circuit_bytes;
    total_.mapped_bytes += more.mapped_bytes;
  }

  ReadStatistics total() const {
    const std::scoped_lock lock(mutex_);
    return total_;
  }

  void Clear() {
    const std::scoped_lock lock(mutex_);
    total_ = {};
  }

 private:
  mutable std::mutex mutex_;  // Guards total_.
  ReadStatistics total_;
};

}  // namespace weft::client
