#include "libhdfs/handles.h"

struct hdfsStreamBuilder {  // NOLINT(readability-identifier-naming)
  hdfsFS fs = nullptr;
  std::string path;
  int flags = 0;
  /// Zero for the configured ones.
  int replication = 0;
  std::int64_t block_bytes = 0;
};

namespace weft::libhdfs {
namespace {

Result<std::shared_ptr<Writer>> OpenWriter(const hdfsStreamBuilder& plan, const std::string& path) {
  if ((plan.flags & O_APPEND) != 0) return plan.fs->tree->Append(path);
  if (plan.replication < 0 || plan.block_bytes < 0) {
    return Fail(Code::kInvalidArgument, "the replication or the block size of {} is negative",
                path);
  }
  CreateOptions options{.overwrite = (plan.flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL)};
  if (plan.replication > 0) options.replication = plan.replication;
  if (plan.block_bytes > 0) options.block_bytes = plan.block_bytes;
  return plan.fs->tree->Create(path, options);
}

Answer<hdfsFile> OpenAsPlanned(const hdfsStreamBuilder& plan) {
  ASSIGN_OR_RETURN(const std::string path, PathIn(plan.fs, plan.path.c_str()));
  auto file = std::make_unique<hdfsFile_internal>();
  const int access = plan.flags & O_ACCMODE;
  if (access == O_RDONLY) {
    ASSIGN_OR_RETURN(file->reader, plan.fs->tree->Open(path));
  } else if (access == O_WRONLY) {
    ASSIGN_OR_RETURN(file->writer, OpenWriter(plan, path));
    plan.fs->Track(file->writer);
  } else {
    return Fail(access == O_RDWR ? Code::kUnsupported : Code::kInvalidArgument,
                "{} can be opened with O_RDONLY or O_WRONLY only", path);
  }
  return file.release();
}

Result<void> RequirePlanToWrite(const hdfsStreamBuilder* builder) {
  RETURN_IF_ERROR(RequireArguments(builder));
  if ((builder->flags & O_ACCMODE) == O_WRONLY) return {};
  return Fail(Code::kInvalidArgument, "{} is not being opened for writing", builder->path);
}

}  // namespace
}  // namespace weft::libhdfs

using weft::libhdfs::Answer;
using weft::libhdfs::Guarded;
using weft::libhdfs::RequireArguments;
using weft::libhdfs::ZeroIfDone;

hdfsFile hdfsOpenFile(hdfsFS fs, const char* path, int flags, int /*buffer_bytes*/,
                      int16_t replication, tSize block_bytes) {
  return Guarded<hdfsFile>([&]() -> Answer<hdfsFile> {
    RETURN_IF_ERROR(RequireArguments(path));
    return weft::libhdfs::OpenAsPlanned({fs, path, flags, replication, block_bytes});
  });
}

int hdfsCloseFile(hdfsFS /*fs*/, hdfsFile file) {
  return Guarded<int>([&]() -> Answer<int> {
    if (file == nullptr) return weft::libhdfs::NotOpenFor<int>("anything", nullptr, EBADF);
    // A parent's file is left alone, and its bytes are not said to be stored.
    if (file->origin.inherited()) return file->writer ? ZeroIfDone(file->origin.RequireOwn()) : 0;
    const std::unique_ptr<hdfsFile_internal> owned(file);
    return owned->writer ? ZeroIfDone(owned->writer->Close()) : 0;
  });
}

int hdfsFileIsOpenForRead(hdfsFile file) { return file && file->reader ? 1 : 0; }

int hdfsFileIsOpenForWrite(hdfsFile file) { return file && file->writer ? 1 : 0; }

hdfsStreamBuilder* hdfsStreamBuilderAlloc(hdfsFS fs, const char* path, int flags) {
  return Guarded<hdfsStreamBuilder*>([&]() -> Answer<hdfsStreamBuilder*> {
    RETURN_IF_ERROR(RequireArguments(fs, path));
    return new hdfsStreamBuilder{fs, path, flags};
  });
}

void hdfsStreamBuilderFree(hdfsStreamBuilder* builder) { delete builder; }

// The client sizes its own buffers.
int hdfsStreamBuilderSetBufferSize(hdfsStreamBuilder* builder, int32_t /*buffer_bytes*/) {
  return Guarded<int>([&] { return ZeroIfDone(RequireArguments(builder)); });
}

int hdfsStreamBuilderSetReplication(hdfsStreamBuilder* builder, int16_t replication) {
  return Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(weft::libhdfs::RequirePlanToWrite(builder));
    builder->replication = replication;
    return 0;
  });
}

int hdfsStreamBuilderSetDefaultBlockSize(hdfsStreamBuilder* builder, int64_t block_bytes) {
  return Guarded<int>([&]() -> Answer<int> {
    RETURN_IF_ERROR(weft::libhdfs::RequirePlanToWrite(builder));
    builder->block_bytes = block_bytes;
    return 0;
  });
}

hdfsFile hdfsStreamBuilderBuild(hdfsStreamBuilder* builder) {
  return Guarded<hdfsFile>([&]() -> Answer<hdfsFile> {
    const std::unique_ptr<hdfsStreamBuilder> owned(builder);
    RETURN_IF_ERROR(RequireArguments(builder));
    return weft::libhdfs::OpenAsPlanned(*owned);
  });
}
