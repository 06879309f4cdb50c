#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "client/block_reader.h"
#include "namenode/fsck/errand.h"

namespace weft::namenode::fsck {

/// Gets bytes, and their offset in the file.
using RemainsVisitor = std::function<Result<void>(std::uint64_t offset, ByteView bytes)>;

/// Visits, in order, all that can still be read of a block or group, to within 4 KiB. It leaves out
/// only what no holder has or what fails its checksums: a holder that does not answer is a failure.
Result<void> ReadRemains(const std::shared_ptr<client::TransferContext>& context,
                         const hadoop::LocatedBlock& block, const std::optional<EcPolicy>& policy,
                         const KeepGoing& keep_going, const RemainsVisitor& visit);

}  // namespace weft::namenode::fsck
