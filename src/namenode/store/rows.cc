#include "namenode/store/rows.h"

#include <fmt/ranges.h>

#include "common/bytes.h"

namespace weft::namenode {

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
