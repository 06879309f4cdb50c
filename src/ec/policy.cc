#include "ec/policy.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "common/bytes.h"

namespace weft::ec {
namespace {

EcPolicy BuiltIn(std::uint8_t id, std::string codec, int data_units, int parity_units) {
  EcPolicy policy{.id = id,
                  .codec = std::move(codec),
                  .data_units = data_units,
                  .parity_units = parity_units,
                  .cell_bytes = kMiB};
  policy.name = PolicyName(policy);
  return policy;
}

template <typename Key, typename Field>
const EcPolicy* FindBy(Key key, Field field) {
  const auto policies = BuiltInPolicies();
  const auto found = std::ranges::find(policies, key, field);
  return found == policies.end() ? nullptr : &*found;
}

}  // namespace

std::span<const EcPolicy> BuiltInPolicies() {
  static const std::array kPolicies = {BuiltIn(1, "rs", 6, 3), BuiltIn(2, "rs", 3, 2),
                                       BuiltIn(3, "rs-legacy", 6, 3), BuiltIn(4, "xor", 2, 1),
                                       BuiltIn(5, "rs", 10, 4)};
  return kPolicies;
}

const EcPolicy* FindBuiltInPolicy(std::uint8_t id) { return FindBy(id, &EcPolicy::id); }

const EcPolicy* FindBuiltInPolicy(std::string_view name) { return FindBy(name, &EcPolicy::name); }

const EcPolicy& ReplicationPolicy() {
  static const EcPolicy kPolicy{.id = kReplicationPolicyId,
                                .name = "replication",
                                .codec = "replication",
                                .data_units = 1,
                                .parity_units = 2,
                                .cell_bytes = kMiB};
  return kPolicy;
}

std::span<const std::string_view> CodecNames() {
  static constexpr std::array<std::string_view, 3> kNames = {"rs", "rs-legacy", "xor"};
  return kNames;
}

std::string PolicyName(const EcPolicy& policy) {
  return fmt::format("{}-{}-{}-{}k", absl::AsciiStrToUpper(policy.codec), policy.data_units,
                     policy.parity_units, policy.cell_bytes / kKiB);
}

Result<void> ValidatePolicy(const EcPolicy& policy, std::uint32_t max_cell_bytes) {
  if (std::ranges::count(CodecNames(), policy.codec) == 0) {
    return Fail(Code::kInvalidArgument, "codec {} is not supported; use one of {}", policy.codec,
                fmt::join(CodecNames(), ", "));
  }
  if (policy.data_units < 1 || policy.parity_units < 1) {
    return Fail(Code::kInvalidArgument, "a policy needs data and parity units, not {} and {}",
                policy.data_units, policy.parity_units);
  }
  if (policy.data_units > kMaxWidth - policy.parity_units) {
    return Fail(Code::kInvalidArgument, "{} data and {} parity units exceed the maximum of {}",
                policy.data_units, policy.parity_units, kMaxWidth);
  }
  if (policy.codec == "xor" && policy.parity_units != 1) {
    return Fail(Code::kInvalidArgument, "codec xor makes one parity unit, not {}",
                policy.parity_units);
  }
  if (policy.cell_bytes == 0 || policy.cell_bytes % kKiB != 0) {
    return Fail(Code::kInvalidArgument, "cell size {} is not a positive multiple of 1024",
                policy.cell_bytes);
  }
  if (policy.cell_bytes > max_cell_bytes) {
    return Fail(Code::kInvalidArgument, "cell size {} exceeds the maximum of {} bytes",
                policy.cell_bytes, max_cell_bytes);
  }
  return {};
}

}  // namespace weft::ec
