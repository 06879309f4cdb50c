#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weft/api.h"
#include "weft/file_system.h"
#include "weft/result.h"

namespace weft {

/// Values, which are any bytes, by name.
using XattrMap = std::map<std::string, std::string>;

/// The values are those on the wire.
enum class XattrMode : std::uint8_t { kCreate = 1, kReplace = 2, kCreateOrReplace = 3 };

/// Extended attributes. A name starts with `user.`, `trusted.`, `security.`, `system.` or `raw.`;
/// the last are reached only by a path below `/.reserved/raw`. Thread-safe.
class WEFT_API Xattrs {
 public:
  explicit Xattrs(FileSystem fs) : fs_(std::move(fs)) {}

  /// kInvalidArgument unless it has one of those forms.
  static Result<void> CheckName(std::string_view name);

  /// kNoSuchAttribute if the path lacks it.
  Result<std::string> Get(std::string_view path, std::string_view name) const;
  /// All that this user may see.
  Result<XattrMap> GetAll(std::string_view path) const;
  Result<std::vector<std::string>> ListNames(std::string_view path) const;

  Result<void> Set(std::string_view path, std::string_view name, std::string_view value,
                   XattrMode mode = XattrMode::kCreateOrReplace) const;
  /// Fails if the path lacks it.
  Result<void> Remove(std::string_view path, std::string_view name) const;

 private:
  FileSystem fs_;
};

}  // namespace weft
