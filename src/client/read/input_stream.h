#pragma once

#include <memory>
#include <string>

#include "client/session.h"
#include "weft/streams.h"

namespace weft::client {

/// Opens the file at `path`, which is absolute.
Result<std::unique_ptr<InputStream>> OpenForReading(std::shared_ptr<Session> session,
                                                    std::string path);

}  // namespace weft::client
