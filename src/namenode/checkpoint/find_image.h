#pragma once

#include <memory>
#include <string>

#include "client/checkpoint/checkpoint.h"
#include "weft/config.h"

namespace weft::namenode {

struct FoundImage {
  std::string path;
  std::unique_ptr<client::Checkpoint> checkpoint;
};

/// The image that `source` is, or the newest in that directory or its `current`. Empty stands for
/// `dfs.namenode.checkpoint.dir`. It does not guess: an unreadable image among them, or images of
/// two namespaces, are an error.
Result<FoundImage> FindImage(const Config& config, const std::string& source);

}  // namespace weft::namenode
