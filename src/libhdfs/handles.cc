#include "libhdfs/handles.h"

#include <absl/strings/ascii.h>

#include "client/path.h"
#include "common/address.h"
#include "common/site.h"

std::string hdfs_internal::working_directory() const {
  const std::scoped_lock lock(mutex_);
  return working_directory_;
}

void hdfs_internal::SetWorkingDirectory(std::string path) {
  const std::scoped_lock lock(mutex_);
  working_directory_ = std::move(path);
}

void hdfs_internal::Track(const std::shared_ptr<weft::libhdfs::Writer>& writer) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(writers_, [](const auto& tracked) { return tracked.expired(); });
  writers_.push_back(writer);
}

weft::Result<void> hdfs_internal::CloseWriters() {
  std::unique_lock lock(mutex_);
  const auto writers = std::exchange(writers_, {});
  lock.unlock();
  weft::Result<void> outcome;
  for (const auto& tracked : writers) {
    const auto writer = tracked.lock();
    const weft::Result<void> closed = writer ? writer->Close() : weft::Result<void>();
    if (outcome) outcome = closed;
  }
  return outcome;
}

namespace weft::libhdfs {
namespace {

std::string CanonicalAuthority(const std::string& authority) {
  const Result<Address> address = Address::Parse(authority, kNameNodePort);
  return absl::AsciiStrToLower(address ? address->ToString() : authority);
}

Result<void> RequireOwnUri(const Tree& tree, const Uri& uri, std::string_view text) {
  const Uri own = Uri::Parse(tree.uri() + "/");
  if ((uri.scheme.empty() || uri.scheme == own.scheme) &&
      (uri.authority.empty() ||
       CanonicalAuthority(uri.authority) == CanonicalAuthority(own.authority))) {
    return {};
  }
  return Fail(Code::kInvalidArgument, "Wrong FS: {}, expected: {}", text, tree.uri());
}

}  // namespace

Result<void> Origin::RequireOwn() const {
  if (!inherited()) return {};
  return Fail(Code::kInvalidArgument,
              "the handle belongs to process {}; a forked child must connect for itself", process_);
}

Result<void> RequireUsable(const hdfs_internal* fs) {
  RETURN_IF_ERROR(RequireArguments(fs));
  return fs->origin.RequireOwn();
}

Result<std::string> PathIn(const hdfs_internal* fs, const char* text) {
  RETURN_IF_ERROR(RequireUsable(fs));
  RETURN_IF_ERROR(RequireArguments(text));
  const Uri uri = Uri::Parse(text);
  if (uri.scheme.empty() && uri.authority.empty()) {
    return client::ResolvePath(fs->working_directory(), uri.path);
  }
  RETURN_IF_ERROR(RequireOwnUri(*fs->tree, uri, text));
  // As in Hadoop, a URI without a path is the working directory.
  return client::ResolvePath(fs->working_directory(), uri.path.empty() ? "." : uri.path);
}

}  // namespace weft::libhdfs
