#pragma once

#include <memory>
#include <string>

#include "client/session.h"
#include "weft/streams.h"

namespace weft::client {

/// Creates the file at `path`, which is absolute.
Result<std::unique_ptr<OutputStream>> CreateFile(const std::shared_ptr<Session>& session,
                                                 const std::string& path,
                                                 const CreateOptions& options);

}  // namespace weft::client
