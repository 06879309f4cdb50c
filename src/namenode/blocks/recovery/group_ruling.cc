#include <algorithm>
#include <map>

#include "ec/geometry.h"
#include "namenode/blocks/recovery/ruling.h"

// A stripe's parity is right only for the bytes that it was computed from, so a group can end only
// after a whole stripe, or where its writer ended it.
namespace weft::namenode {
namespace {

// The lengths that a group can have.
struct GroupLengths {
  std::uint64_t least = 0;
  std::uint64_t most = UINT64_MAX;
};

class GroupJudge {
 public:
  GroupJudge(const RecoveryOrder& order, std::span<const Testimony> testimonies)
      : row_(order.row),
        policy_(*row_.layout.policy),
        stripe_bytes_(policy_.stripe_bytes()),
        testimonies_(testimonies) {}

  std::optional<Ruling> Rule(Duration waited) const {
    Ruling ruling{.length = std::max(SafeLength(), EndedLength())};
    if (MustWait(ruling.length, waited)) return {};
    for (std::size_t i = 0; i < testimonies_.size(); ++i) {
      const std::uint64_t needed = Needed(ruling.length, testimonies_[i].index);
      if (needed > 0 && testimonies_[i].length >= needed) ruling.keepers.push_back(i);
    }
    return ruling;
  }

 private:
  std::uint64_t Needed(std::uint64_t group_bytes, int index) const {
    return ec::InternalBlockBytes(policy_, group_bytes, index);
  }

  std::uint64_t WholeStripes(std::uint64_t group_bytes) const {
    return group_bytes - (group_bytes % stripe_bytes_);
  }

  // Whether the testimonies that count are of k different indices.
  template <typename Counts>
  bool SpansEnough(const Counts& counts, std::vector<bool> indices = {}) const {
    indices.resize(policy_.width());
    for (const Testimony& each : testimonies_) {
      if (counts(each)) indices[each.index] = true;
    }
    return std::ranges::count(indices, true) >= policy_.data_units;
  }

  bool Decodable(std::uint64_t group_bytes) const {
    std::vector<bool> empty(policy_.width());
    for (int index = 0; index < policy_.width(); ++index) {
      empty[index] = Needed(group_bytes, index) == 0;
    }
    return SpansEnough(
        [&](const Testimony& each) { return each.length >= Needed(group_bytes, each.index); },
        std::move(empty));
  }

  // Those in which the testimony's index has exactly its length. Parity is as long as index 0.
  GroupLengths LengthsWith(const Testimony& testimony) const {
    const std::uint64_t cell = policy_.cell_bytes;
    const std::uint64_t column = testimony.index < policy_.data_units ? testimony.index : 0;
    const auto offset_of = [&](std::uint64_t byte) {
      return (byte / cell * stripe_bytes_) + (column * cell) + (byte % cell);
    };
    return {.least = testimony.length == 0 ? 0 : offset_of(testimony.length - 1) + 1,
            .most = offset_of(testimony.length)};
  }

  // The stripes of which k cells remain. A closing writer pads its last stripe with zeros, and k
  // full cells of that would decode to bytes which it never wrote; so a stripe also needs proof
  // that the writer filled it.
  std::uint64_t SafeLength() const {
    std::uint64_t written = row_.length;
    for (const Testimony& each : testimonies_) written = std::max(written, LengthsWith(each).least);
    std::uint64_t safe = 0;
    for (const Testimony& each : testimonies_) {
      const std::uint64_t stripes = each.length / policy_.cell_bytes * stripe_bytes_;
      if (stripes > safe && Decodable(stripes)) safe = stripes;
    }
    return std::min(safe, WholeStripes(written));
  }

  // Where the writer, or an earlier attempt, ended the group, if the blocks that it finalized
  // leave no doubt of that.
  std::uint64_t EndedLength() const {
    std::map<GenerationStamp, GroupLengths> by_stamp;
    for (const Testimony& each : testimonies_) {
      if (each.kind != Testimony::Kind::kFinalized) continue;
      const GroupLengths allowed = LengthsWith(each);
      GroupLengths& lengths = by_stamp[each.stamp];
      lengths = {std::max(lengths.least, allowed.least), std::min(lengths.most, allowed.most)};
    }
    std::uint64_t ended = 0;
    for (const auto& [stamp, lengths] : by_stamp) {
      if (lengths.least == lengths.most && Decodable(lengths.least)) {
        ended = std::max(ended, lengths.least);
      }
    }
    return ended;
  }

  bool MustWait(std::uint64_t length, Duration waited) const {
    if (std::ranges::none_of(testimonies_, &Testimony::silent)) return false;
    const std::uint64_t cell = policy_.cell_bytes;
    const auto may_have_a_cell = [&](const Testimony& each) {
      return each.silent() || each.length >= cell;
    };
    if (!SpansEnough(may_have_a_cell)) return false;
    if (length < WholeStripes(row_.length)) return true;
    const auto followed_writer = [](const Testimony& each) {
      return each.length > 0 || each.kind == Testimony::Kind::kBeingWritten;
    };
    if (length > 0 || SpansEnough(followed_writer)) return false;
    // It seems that the writer never filled a stripe.
    return waited < kPatienceInDoubt ||
           !SpansEnough([](const Testimony& each) { return !each.silent(); }) ||
           std::ranges::any_of(testimonies_, [&](const auto& each) { return each.length > cell; });
  }

  const BlockRow& row_;
  const EcPolicy& policy_;
  const std::uint64_t stripe_bytes_;
  std::span<const Testimony> testimonies_;
};

}  // namespace

std::optional<Ruling> RuleOnGroup(const RecoveryOrder& order,
                                  std::span<const Testimony> testimonies, Duration waited) {
  return GroupJudge(order, testimonies).Rule(waited);
}

}  // namespace weft::namenode
