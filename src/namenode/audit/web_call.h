#pragma once

#include "wire/ipc_protocol.h"

namespace weft::namenode {

/// A call that WebHDFS makes within the NameNode, which the audit log tells from the others.
class WebCall : public wire::IpcCall {};

}  // namespace weft::namenode
