#pragma once

#include <array>
#include <string>

#include "weft/result.h"
#include "weft/types.h"

namespace weft::cli {

/// In the order of Hadoop's columns.
inline constexpr std::array kTypesWithQuotas = {StorageType::kSsd, StorageType::kDisk,
                                                StorageType::kArchive, StorageType::kProvided,
                                                StorageType::kNvdimm};

/// `SSD`, in any case.
Result<StorageType> QuotaTypeNamed(const std::string& name);
const std::string& QuotaTypeName(StorageType type);

}  // namespace weft::cli
