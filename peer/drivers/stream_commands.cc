#include "stream_commands.h"

namespace weft::driver {
namespace {

constexpr std::size_t kRecordBytes = kKiB;

}  // namespace

std::optional<Reply> StreamCommands::Answer(const std::string& command, const Request& request) {
  if (command == "create") return Keep(request, Create(request));
  if (command == "append") {
    return Keep(request, request.fs.Append(request.path(), {.new_block = request.has(1)}));
  }
  if (command == "write") return Write(request);
  if (command == "hflush") return Done(WriterOf(request).Flush());
  if (command == "hsync") return Done(WriterOf(request).Sync({.update_length = request.has(1)}));
  if (command == "flushes") return Flushes(request);
  if (command == "pipeline") return WriterOf(request).CurrentPipeline();
  if (command == "close") return Close(request);
  if (command == "follow") return Follow(request);
  return std::nullopt;
}

Reply StreamCommands::Keep(const Request& request, Result<std::unique_ptr<OutputStream>> opened) {
  ASSIGN_OR_RETURN(writers_[request.path()], std::move(opened));
  return Fields();
}

Reply StreamCommands::Write(const Request& request) {
  OutputStream& out = WriterOf(request);
  const std::uint64_t offset = out.Tell() + (request.has(3) ? request.number(3) : 0);
  return Done(out.Write(Pattern(request.number(1), offset, request.number(2))));
}

Reply StreamCommands::Flushes(const Request& request) {
  OutputStream& out = WriterOf(request);
  const bool sync = request.arguments.at(2) == "hsync";
  for (std::uint64_t left = request.number(3); left > 0; --left) {
    RETURN_IF_ERROR(out.Write(Pattern(request.number(1), out.Tell(), kRecordBytes)));
    RETURN_IF_ERROR(sync ? out.Sync() : out.Flush());
  }
  return Fields();
}

Reply StreamCommands::Close(const Request& request) {
  const Result<void> closed = WriterOf(request).Close();
  writers_.erase(request.path());
  return Done(closed);
}

Reply StreamCommands::Follow(const Request& request) {
  std::unique_ptr<InputStream>& in = followers_[request.path()];
  if (in) {
    RETURN_IF_ERROR(in->Refresh());
  } else {
    ASSIGN_OR_RETURN(in, request.fs.Open(request.path()));
  }
  const std::uint64_t offset = in->Tell();
  std::string news(in->length() - offset, '\0');
  RETURN_IF_ERROR(in->Read(AsMutableBytes(news)));
  RETURN_IF_ERROR(Compare(AsBytes(news), request.number(1), offset));
  return Fields{std::to_string(in->Tell())};
}

}  // namespace weft::driver
