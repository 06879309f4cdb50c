#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace weft {

/// How a striped file is laid out: each stripe has `data_units` cells of `cell_bytes`, and
/// `parity_units` more computed by `codec`.
struct EcPolicy {
  /// 1 to 5 are built in, 64 to 127 user-defined; 0 stands for plain replication.
  std::uint8_t id = 0;
  std::string name{};   ///< Such as `RS-6-3-1024k`.
  std::string codec{};  ///< `rs`, `rs-legacy` or `xor`.
  int data_units = 0;
  int parity_units = 0;
  std::uint32_t cell_bytes = 0;
  /// Kept and shown, as in Hadoop; no codec reads them.
  std::map<std::string, std::string> extra_options{};

  /// The number of internal blocks in a group.
  int width() const { return data_units + parity_units; }
  /// The user's bytes in a full stripe.
  std::uint64_t stripe_bytes() const { return static_cast<std::uint64_t>(data_units) * cell_bytes; }

  bool operator==(const EcPolicy&) const = default;
};

/// Only an enabled policy can be set on a directory. Files stay readable in every state.
/// The values are those on the wire.
enum class EcPolicyState : std::uint8_t { kDisabled = 1, kEnabled = 2, kRemoved = 3 };

struct EcPolicyInfo {
  EcPolicy policy;
  EcPolicyState state = EcPolicyState::kDisabled;

  bool operator==(const EcPolicyInfo&) const = default;
};

}  // namespace weft
