#pragma once

#include <variant>

#include "quorum/protocol.h"
#include "quorum/run.h"

namespace weft::quorum {

/// The next committed entries, at least one, the journal's own among them.
struct Replayed {
  Batch batch;
};
/// All up to `last`, which is of `epoch`, is committed and replayed; Append is open.
struct Elected {
  Epoch epoch;
  TxId last;
};
struct Committed {
  TxId txid;
};
/// The outcome of the AddMember or RemoveMember that was accepted. It comes before Ended.
struct MembersChanged {
  Result<void> outcome;
};
/// The last event of a run.
struct Ended {
  Ending ending;
  Error cause;
};
using Event = std::variant<Replayed, Elected, Committed, MembersChanged, Ended>;

}  // namespace weft::quorum
