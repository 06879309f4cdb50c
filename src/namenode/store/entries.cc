#include "namenode/store/entries.h"

#include <algorithm>
#include <vector>

#include "namenode/store/keys.h"

namespace weft::namenode {
namespace {

// Applying the rest of an edit would leave this NameNode's rows unlike the others'.
Result<void> CheckAllIsKnown(const NumberedEdit& numbered) {
  const auto is_known = [](const proto::NamespaceEdit::Change& change) {
    return change.unknown_fields().empty() && !change.key().empty() &&
           IsKnownTable(TableOf(change.key()));
  };
  const proto::NamespaceEdit& edit = numbered.edit;
  if (edit.unknown_fields().empty() && std::ranges::all_of(edit.changes(), is_known)) return {};
  return Fail(Code::kUnsupported,
              "edit {} in the journal has a kind of change that needs a newer Weft",
              numbered.position.txid);
}

Result<NumberedEdit> ParseEntry(const journal::Entry& entry) {
  NumberedEdit numbered{.position = entry.position};
  if (!numbered.edit.ParseFromArray(entry.payload.data(), static_cast<int>(entry.payload.size()))) {
    return Fail(Code::kIo, "edit {} in the journal is malformed", entry.position.txid);
  }
  RETURN_IF_ERROR(CheckNamespaceVersion(numbered.edit.version(), "an edit in the journal"));
  RETURN_IF_ERROR(CheckAllIsKnown(numbered));
  return numbered;
}

}  // namespace

Result<void> WithParsedEntries(
    std::span<const journal::Entry> entries,
    const std::function<Result<void>(std::span<const NumberedEdit* const>)>& apply) {
  std::vector<NumberedEdit> edits;
  std::vector<const NumberedEdit*> batch;
  edits.reserve(entries.size());
  for (const journal::Entry& entry : entries) {
    ASSIGN_OR_RETURN(NumberedEdit edit, ParseEntry(entry));
    batch.push_back(&edits.emplace_back(std::move(edit)));
  }
  return apply(batch);
}

}  // namespace weft::namenode
