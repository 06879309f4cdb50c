#pragma once

#include <cstdint>
#include <string>

#include "quorum/protocol.h"

namespace weft::sim {

/// An entry, without its bulk. A payload is a serial number, padded to some size.
struct Edit {
  Epoch epoch;
  /// 0 for the journal's own entries.
  std::uint32_t serial = 0;
  std::uint32_t bytes = 0;

  static Edit From(const quorum::Entry& entry) {
    Edit edit = {.epoch = Epoch(entry.epoch()),
                 .bytes = static_cast<std::uint32_t>(entry.payload().size())};
    entry.payload().copy(reinterpret_cast<char*>(&edit.serial), sizeof(edit.serial));
    return edit;
  }

  std::string Payload() const {
    std::string payload(reinterpret_cast<const char*>(&serial), sizeof(serial));
    payload.resize(bytes);
    return payload;
  }

  void CopyTo(quorum::Entry& entry) const {
    entry.set_epoch(epoch.value());
    if (serial == 0) {
      entry.set_kind(quorum::Entry::EPOCH_START);
    } else {
      entry.set_payload(Payload());
    }
  }

  bool operator==(const Edit&) const = default;
};

}  // namespace weft::sim
