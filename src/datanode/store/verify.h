#pragma once

#include <functional>

#include "datanode/store/content.h"

// Checks of stored bytes against the CRC32C of their whole content, which was taken as they
// arrived.
namespace weft::datanode {

/// Reads all of it. kChecksum if the data or a chunk's checksum is damaged.
Result<void> RequireIntact(const ReplicaReader& reader, const Content& content);

/// Takes the next bytes of a replica, from the start of a chunk, with their checksums.
using VerifiedSink =
    std::function<Result<void>(std::uint64_t offset, ByteView data, ByteView sums)>;

/// As RequireIntact, and passes on each step once its chunks are checked. A replica that would fit
/// a slot is one step, or none if it is empty. Only success vouches for the whole.
Result<void> ReadVerified(const ReplicaReader& reader, const Content& content,
                          const VerifiedSink& sink);

/// What `content`, which `reader` holds, would be if it ended after `length` bytes. kChecksum if
/// anything from which that is worked out is damaged. Under CRC32C checksums it reads the data of
/// one chunk only, and damage to the others stays detectable.
Result<Content> PrefixOf(const ReplicaReader& reader, const Content& content, std::uint64_t length);

/// As PrefixOf, but damage does not count if it is found, and only found, in what is cut off. With
/// OnDamage::kKeep any other gives a content that its bytes do not match.
Result<Content> CutTo(const ReplicaReader& reader, const Content& content, std::uint64_t length,
                      OnDamage on_damage);

}  // namespace weft::datanode
