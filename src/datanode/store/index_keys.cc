#include "datanode/store/index_keys.h"

#include "daemon/rocks.h"

namespace weft::datanode::index_keys {

std::string PoolPrefix(std::string_view table, std::string_view pool) {
  return std::string(table).append(pool).append(1, '\0');
}

std::string WithNumber(std::string_view prefix, std::uint64_t number) {
  std::string key(prefix);
  AppendBigEndian(number, key);
  return key;
}

std::uint64_t LastNumber(std::string_view key) {
  return LoadBigEndian<std::uint64_t>(AsBytes(key).last(sizeof(std::uint64_t)).data());
}

std::string_view WithoutLastNumber(std::string_view key) {
  return key.substr(0, key.size() - sizeof(std::uint64_t));
}

std::string KeyOf(std::string_view table, const BlockKey& block) {
  std::string key = PoolPrefix(table, block.pool);
  AppendSortable(block.id.value(), key);
  return key;
}

BlockKey BlockOf(std::string_view key) {
  const std::size_t id_at = key.size() - kSortableBytes;
  return {std::string(key.substr(1, id_at - 2)), BlockId(LoadSortable(key.substr(id_at)))};
}

std::string LooseKey(const FileKey& files) {
  return WithNumber(KeyOf(kLooseTable, files.block), files.edition);
}

std::string MemberKey(const PackPlace& place) {
  return WithNumber(WithNumber(kMemberTable, place.pack), place.offset);
}

}  // namespace weft::datanode::index_keys
