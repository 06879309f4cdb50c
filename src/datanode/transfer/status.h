#pragma once

#include "common/result.h"
#include "hadoop/data_transfer.pb.h"

namespace weft::datanode {

/// The nearest thing to `error` that a response or an ack can say.
inline hadoop::Status StatusOf(const Error& error) {
  switch (error.code()) {
    case Code::kChecksum:
      return hadoop::ERROR_CHECKSUM;
    case Code::kInvalidArgument:
    case Code::kProtocol:
      return hadoop::ERROR_INVALID;
    case Code::kAlreadyExists:
      return hadoop::ERROR_EXISTS;
    case Code::kUnsupported:
      return hadoop::ERROR_UNSUPPORTED;
    default:
      return hadoop::ERROR;
  }
}

}  // namespace weft::datanode
