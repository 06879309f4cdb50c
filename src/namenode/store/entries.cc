#include "namenode/store/entries.h"

#include <vector>

namespace weft::namenode {
namespace {

Result<NumberedEdit> ParseEntry(const journal::Entry& entry) {
  NumberedEdit numbered{.position = entry.position};
  if (!numbered.edit.ParseFromArray(entry.payload.data(), static_cast<int>(entry.payload.size()))) {
    return Fail(Code::kIo, "edit {} in the journal is malformed", entry.position.txid);
  }
  RETURN_IF_ERROR(CheckNamespaceVersion(numbered.edit.version(), "an edit in the journal"));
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
