#pragma once

#include <cstdint>
#include <span>

#include "hadoop/inotify.pb.h"
#include "namenode/store/store.h"

// The events that a NameNode remembers. Edits that are stored together leave one row, in the same
// write, so the events are always those of the namespace beside them, in a copy of it too. Each
// NameNode groups edits in its own way, so these rows are no part of the state that all share.
namespace weft::namenode {

/// What to apply with `edits`, at least one, and after them: their row, and the removal of the rows
/// that at least `retained` edits have followed.
Result<NumberedEdit> EventRowOf(std::span<const NumberedEdit* const> edits, const Store& store,
                                std::uint64_t retained);

/// The events of the edits from `first` on. The edit that reaches `max_events` is the last.
Result<hadoop::EventsList> ReadEvents(const StoredRows& rows, TxId first, int max_events);

}  // namespace weft::namenode
