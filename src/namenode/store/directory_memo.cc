#include "namenode/store/directory_memo.h"

#include "common/bytes.h"

namespace weft::namenode {

Result<std::string> DirectoryMemo::Remember(std::uint64_t version, InodeId directory,
                                            std::string_view question,
                                            const std::function<Result<std::string>()>& make) {
  const std::uint64_t changed_at = ChangedAt(directory);
  if (changed_at > version) return make();

  // The key says which entries were read, so an answer never changes and needs no version.
  std::string key;
  AppendBigEndian(changed_at, key);
  AppendBigEndian(directory.value(), key);
  key += question;
  HotRows::Row answer;
  if (!answers_.Find(key, 0, answer)) {
    ASSIGN_OR_RETURN(answer, make());
    answers_.Offer(key, 0, answer);
  }
  return std::move(answer).value_or("");
}

void DirectoryMemo::NoteChangeToAll(std::uint64_t version) {
  for (std::atomic<std::uint64_t>& slot : changed_at_) slot = version;
}

}  // namespace weft::namenode
