#pragma once

#include <string>
#include <vector>

#include "common/result.h"
#include "weft/ec_policy.h"

namespace weft::cli {

/// The distinct policies of a file such as conf/user_ec_policies.xml, named but without ids.
/// Whether a codec exists and takes that shape is the NameNode's to judge.
Result<std::vector<EcPolicy>> LoadPolicyFile(const std::string& path);

}  // namespace weft::cli
