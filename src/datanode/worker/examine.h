#pragma once

#include <stop_token>

#include "datanode/worker/subject.h"
#include "datanode/worker/workshop.h"

namespace weft::datanode {

/// Reads all of every source. Names those that cannot be read, fail a chunk's checksum or differ
/// from their recorded CRC, and parity that differs from what sound data encodes to.
///
/// Returns the CRCs of that parity; none unless all the data was read and matched its records.
Result<PieceCrcs> Examine(const Workshop& shop, const Subject& subject, const Places& sources,
                          Culprits& culprits, const std::stop_token& stop);

/// Fills in the CRCs and the culprits of `result`.
Result<void> VerifyGroup(const Workshop& shop, const std::string& pool,
                         const proto::VerifyGroupTask& task, const std::stop_token& stop,
                         proto::TaskResult& result);

}  // namespace weft::datanode
