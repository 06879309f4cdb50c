#include "namenode/store/entries.h"

#include <gtest/gtest.h>

#include <array>

#include "support/results.h"

namespace weft::namenode {
namespace {

TEST(JournalEntries, NoneOfABatchIsAppliedIfOneNeedsANewerWeft) {
  struct Novelty {
    void (*add)(proto::NamespaceEdit&);
    std::string_view refusal;
  };
  // Field 15, a number.
  static constexpr const char* kUnknownField = "\x78\x01";
  constexpr std::string_view kUnknownKind = "edit 2 in the journal has a kind of change that needs";
  const auto novelties = std::to_array<Novelty>({
      {[](auto& edit) { edit.set_version(2); }, "version 2, and this Weft reads only up to 1"},
      {[](auto& edit) { *edit.mutable_unknown_fields() = kUnknownField; }, kUnknownKind},
      {[](auto& edit) { *edit.mutable_changes(0)->mutable_unknown_fields() = kUnknownField; },
       kUnknownKind},
      {[](auto& edit) { AddChange("~key", "row", edit); }, kUnknownKind},
      {[](auto& edit) { AddChange("", "row", edit); }, kUnknownKind},
  });
  proto::NamespaceEdit known;
  known.set_version(kNamespaceVersion);
  AddChange("Pkey", "row", known);
  const std::string first = known.SerializeAsString();
  std::size_t applied = 0;
  const auto replay = [&](const proto::NamespaceEdit& edit) {
    const std::string second = edit.SerializeAsString();
    const std::array<journal::Entry, 2> entries{
        {{{Epoch(1), TxId(1)}, first}, {{Epoch(1), TxId(2)}, second}}};
    return WithParsedEntries(entries, [&](auto edits) {
      applied += edits.size();
      return Result<void>();
    });
  };
  for (const auto& [add, refusal] : novelties) {
    proto::NamespaceEdit newer = known;
    add(newer);
    EXPECT_FAILS(replay(newer), Code::kUnsupported, std::string(refusal));
  }
  EXPECT_EQ(applied, 0);
  ASSERT_OK(replay(known));
  EXPECT_EQ(applied, 2);
}

}  // namespace
}  // namespace weft::namenode
