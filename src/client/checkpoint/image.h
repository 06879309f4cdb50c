#pragma once

#include <memory>
#include <string>
#include <vector>

#include "client/checkpoint/checkpoint.h"

// A checkpoint in one file, `fsimage_<txid>`; see docs/formats/checkpoint.md.
namespace weft::client {

/// How the name of an image starts while it is written. Only a crash leaves one behind.
inline constexpr std::string_view kImageDraftPrefix = ".fsimage-draft-";

/// Writes it into `directory`, creating that, and returns the path. Durable on return. The name
/// appears only when the file is whole, and never replaces a different checkpoint.
Result<std::string> WriteImage(Checkpoint& checkpoint, Disk& disk, const std::string& directory,
                               const KeepGoing& keep_going = {});

/// Checks the manifest and the length; the rest is checked as it is read. Errors name the path.
Result<std::unique_ptr<Checkpoint>> OpenImage(Disk& disk, const std::string& path);

/// The paths of the files in `directory` that are named as images; none if there is no directory.
Result<std::vector<std::string>> ListImages(Disk& disk, const std::string& directory);

}  // namespace weft::client
