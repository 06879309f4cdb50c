#include "namenode/server/method_table.h"

namespace weft::namenode {

void AddSnapshotCalls(MethodTable& /*table*/) {}

}  // namespace weft::namenode
