#include "namenode/server/method_table.h"

namespace weft::namenode {

void AddStoragePolicyCalls(MethodTable& /*table*/) {}

}  // namespace weft::namenode
