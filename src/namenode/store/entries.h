#pragma once

#include <functional>
#include <span>

#include "journal/journal.h"
#include "namenode/store/store.h"

namespace weft::namenode {

/// Hands `apply` the edits that the journal's entries hold, unless one is malformed or too new.
Result<void> WithParsedEntries(
    std::span<const journal::Entry> entries,
    const std::function<Result<void>(std::span<const NumberedEdit* const>)>& apply);

}  // namespace weft::namenode
