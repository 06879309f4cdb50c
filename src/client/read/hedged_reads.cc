#include "weft/hedged_reads.h"

#include "client/read/hedged_reader.h"
#include "client/session.h"

namespace weft {

HedgedReads HedgedReadsOf(const FileSystem& fs) {
  const client::Hedging* hedging = SessionOf(fs)->transfer->hedging.get();
  if (hedging == nullptr) return {};
  return {hedging->hedges, hedging->wins, hedging->on_caller};
}

}  // namespace weft
