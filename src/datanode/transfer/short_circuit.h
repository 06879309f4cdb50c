#pragma once

#include "datanode/transfer/operations.h"
#include "hadoop/short_circuit.pb.h"

// The operations by which a client on this host comes to read a replica's files itself.
namespace weft::datanode {

/// Passes read-only descriptors of a finalized replica's data and checksums.
Outcome LendReplica(const OperationContext& context, wire::Socket& socket,
                    const hadoop::OpRequestShortCircuitFds& request);

Outcome ReleaseLoan(const OperationContext& context, wire::Socket& socket);

/// Passes a segment of slots, and leaves the connection to Loans.
Outcome ShareSegment(const OperationContext& context, wire::Socket& socket);

}  // namespace weft::datanode
