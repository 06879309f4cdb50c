#include "namenode/store/rows.h"

#include <fmt/ranges.h>

#include "common/bytes.h"

namespace weft::namenode {

Result<bool> Rows::Load(std::string_view key, Heat heat, google::protobuf::MessageLite& row) const {
  const Result<std::optional<std::string>> bytes = Get(key, heat);
  RETURN_IF_ERROR(bytes);
  if (*bytes) RETURN_IF_ERROR(Parse(key, **bytes, row));
  return bytes->has_value();
}

Result<void> Rows::Parse(std::string_view key, std::string_view bytes,
                         google::protobuf::MessageLite& row) {
  if (row.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return {};
  return Damaged(key, "malformed");
}

Error Rows::Damaged(std::string_view key, std::string_view how) {
  return Fail(Code::kIo, "the namespace is damaged: row {:02x} is {}", fmt::join(AsBytes(key), ""),
              how);
}

}  // namespace weft::namenode
