#pragma once

#include <stop_token>
#include <vector>

#include "client/checkpoint/checkpoint.h"
#include "common/address.h"
#include "common/ids.h"
#include "namenode/store/name_directory.h"
#include "namenode/store/store.h"

// How a blank or far-behind NameNode catches up: FetchFromPeers, then InstallFetched. A crash at
// any point leaves the directory as it was (blank, or with its old rows) or with the whole copy.
namespace weft::namenode {

/// Unpacks a checkpoint at the incoming path of the locked `directory`, and returns its identity.
Result<proto::NamespaceIdentity> ReceiveCheckpoint(const NameDirectory& directory,
                                                   client::Checkpoint& checkpoint,
                                                   const client::KeepGoing& keep_going = {});

/// Copies the checkpoint of the most advanced of `peers` into a spare place in the locked
/// `directory`. Unless that is blank, only a peer of its cluster that is past `applied` will do.
/// One attempt, which blocks until it ends or is stopped; the error says what each peer answered.
/// Returns the identity of the copy.
Result<proto::NamespaceIdentity> FetchFromPeers(const NameDirectory& directory,
                                                const std::vector<Address>& peers, Position applied,
                                                std::stop_token stop = {});

/// Has `store`, the directory's, Replace its rows with what was fetched, and gives a blank
/// directory its identity. Durable on return. After a failure, fetch again; but
/// kAlreadyExists means that the store may hold edits that a restore has since dropped.
Result<void> InstallFetched(const NameDirectory& directory, Store& store,
                            const proto::NamespaceIdentity& identity);

}  // namespace weft::namenode
