#include "namenode/server/method_table.h"

namespace weft::namenode {

void AddQuotaCalls(MethodTable& /*table*/) {}

}  // namespace weft::namenode
