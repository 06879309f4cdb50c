#pragma once

#include <cstddef>

#include "cli/files/store.h"

// Hadoop's rules for where a copy or a move lands.
namespace weft::cli {

/// Whether that many sources may go to `destination`.
Result<void> CheckDestination(const Store& store, const Entry& destination,
                              std::size_t source_count, bool overwrite);

/// Inside `destination`, under the name of `source`, if that is a directory.
Result<Entry> TargetOf(const Store& store, const Entry& source, const Entry& destination);

/// Whether both are one file or directory, by whatever names or URIs they were reached.
bool AreIdentical(const Entry& first, const Entry& second);
Error IdenticalError(const Store& to, const Entry& source, const Entry& target);

/// Fails if `source` is a directory, and `target`, in `to`, is that directory or lies below it.
Result<void> CheckNotIntoItself(const Store& from, const Entry& source, const Store& to,
                                const Entry& target);

}  // namespace weft::cli
