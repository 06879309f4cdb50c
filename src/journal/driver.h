#pragma once

#include <memory>

#include "journal/journal.h"
#include "journal/lanes.h"
#include "quorum/options.h"

namespace weft::journal {

/// A Journal made of a quorum::Participant and the threads that serve it. With no lease in
/// `options` it is embedded: its members are fixed, and damage ends a run.
std::unique_ptr<Journal> MakeDriver(quorum::Options options, std::unique_ptr<Transport> transport,
                                    Lanes::Timeouts timeouts, const Clock& clock);

}  // namespace weft::journal
