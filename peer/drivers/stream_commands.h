#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "request.h"

namespace weft::driver {

/// The commands on streams that stay open between requests, for one client.
class StreamCommands {
 public:
  /// Nothing if the command is not one of these.
  std::optional<Reply> Answer(const std::string& command, const Request& request);

 private:
  Reply Keep(const Request& request, Result<std::unique_ptr<OutputStream>> opened);
  Reply Write(const Request& request);
  Reply Flushes(const Request& request);
  Reply Close(const Request& request);
  Reply Follow(const Request& request);
  OutputStream& WriterOf(const Request& request) { return *writers_.at(request.path()); }

  std::map<std::string, std::unique_ptr<OutputStream>> writers_;
  std::map<std::string, std::unique_ptr<InputStream>> followers_;
};

}  // namespace weft::driver
