#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <set>
#include <string>

#include "datanode/transfer/gate.h"
#include "datanode/transfer/operations.h"
#include "hadoop/short_circuit.pb.h"
#include "wire/data_transfer.h"

namespace weft::datanode {

/// Where each data-transfer operation is parsed, admitted and run, and where its failure is logged
/// and answered. Thread-safe.
class Dispatcher {
 public:
  Dispatcher(OperationContext context, const Gate& gate)
      : context_(std::move(context)), gate_(gate) {}

  /// Serves one operation. Returns whether the connection can take another.
  bool Serve(wire::Socket& socket);

  /// The same for a write that an earlier process has handed over.
  bool Resume(wire::Socket& socket, const hadoop::OpWriteBlock& request, Fd mirror);

  /// Returns once no block is being written, or after `patience`.
  void AwaitWriters(Duration patience);
  /// Breaks the connections on which blocks are being written, so that writers go elsewhere.
  void EvictWriters();

 private:
  /// Sets `subject` to what the operation is about, as far as that is known.
  Outcome Dispatch(wire::Socket& socket, std::string& subject);
  Outcome DispatchOp(wire::Op op, wire::Socket& socket, std::string& subject);
  template <typename Request>
  Outcome AdmitAndRun(wire::Socket& socket, std::string& subject);

  Outcome Run(wire::Socket& socket, const hadoop::OpWriteBlock& request);
  Outcome Run(wire::Socket& socket, const hadoop::OpTransferBlock& request);
  Outcome Run(wire::Socket& socket, const hadoop::OpReadBlock& request);
  Outcome Run(wire::Socket& socket, const hadoop::OpBlockChecksum& request);
  Outcome Run(wire::Socket& socket, const hadoop::OpBlockGroupChecksum& request);
  Outcome Run(wire::Socket& socket, const hadoop::OpRequestShortCircuitFds& request);
  /// Has the replica checked if it may be why the operation failed.
  Outcome NoteFailedRead(const hadoop::ExtendedBlock& block, Outcome outcome) const;
  void NoteWriter(const wire::Socket& socket, bool writing);

  const OperationContext context_;
  const Gate& gate_;

  std::mutex mutex_;  // Guards writers_.
  std::condition_variable writers_changed_;
  std::set<const wire::Socket*> writers_;
};

}  // namespace weft::datanode
