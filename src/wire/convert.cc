#include "wire/convert.h"

#include <algorithm>

#include "ec/policy.h"

namespace weft::wire {
namespace {

/// Saturates, so that a huge count cannot wrap round to a valid one.
int UnitCount(std::uint32_t sent) { return static_cast<int>(std::min<std::uint32_t>(sent, 65535)); }

}  // namespace

hadoop::ErasureCodingPolicy ToWire(const EcPolicy& policy, EcPolicyState state) {
  hadoop::ErasureCodingPolicy message;
  message.set_id(policy.id);
  message.set_name(policy.name);
  message.set_cell_size(policy.cell_bytes);
  message.set_state(static_cast<hadoop::ErasureCodingPolicyState>(state));
  hadoop::EcSchema& schema = *message.mutable_schema();
  schema.set_codec_name(policy.codec);
  schema.set_data_units(policy.data_units);
  schema.set_parity_units(policy.parity_units);
  for (const auto& [key, value] : policy.extra_options) {
    hadoop::EcSchemaOptionEntry& option = *schema.add_options();
    option.set_key(key);
    option.set_value(value);
  }
  return message;
}

EcPolicy ProposedPolicy(const hadoop::ErasureCodingPolicy& message) {
  EcPolicy policy{.id = static_cast<std::uint8_t>(message.id()),
                  .name = message.name(),
                  .codec = message.schema().codec_name(),
                  .data_units = UnitCount(message.schema().data_units()),
                  .parity_units = UnitCount(message.schema().parity_units()),
                  .cell_bytes = message.cell_size()};
  for (const hadoop::EcSchemaOptionEntry& option : message.schema().options()) {
    policy.extra_options[option.key()] = option.value();
  }
  return policy;
}

Result<EcPolicy> FromWire(const hadoop::ErasureCodingPolicy& message) {
  const auto id = static_cast<std::uint8_t>(message.id());
  if (id == ec::kReplicationPolicyId) return ec::ReplicationPolicy();
  if (const EcPolicy* built_in = ec::FindBuiltInPolicy(id)) return *built_in;
  EcPolicy policy = ProposedPolicy(message);
  RETURN_IF_ERROR(ec::ValidatePolicy(policy));
  return policy;
}

const hadoop::Token& EmptyToken() {
  static const hadoop::Token* const token = [] {
    auto* empty = new hadoop::Token;
    empty->set_identifier("");
    empty->set_password("");
    empty->set_kind("");
    empty->set_service("");
    return empty;
  }();
  return *token;
}

Address TransferAddress(const hadoop::DatanodeId& node) {
  return {.host = node.ip_addr(), .port = static_cast<std::uint16_t>(node.xfer_port())};
}

}  // namespace weft::wire
