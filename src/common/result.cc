#include "common/result.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "common/text.h"

namespace weft {
namespace {

Code CodeOfErrno(int number) {
  switch (number) {
    case ENOENT:
      return Code::kNotFound;
    case EEXIST:
      return Code::kAlreadyExists;
    case ENOTDIR:
      return Code::kNotDirectory;
    case ENOTEMPTY:
      return Code::kNotEmpty;
    case EACCES:
    case EPERM:
      return Code::kPermissionDenied;
    case ENOSPC:
    case EDQUOT:
      return Code::kNoSpace;
    case ETIMEDOUT:
      return Code::kTimeout;
    case ECONNREFUSED:
    case ECONNRESET:
    case EHOSTUNREACH:
    case ENETUNREACH:
    case EPIPE:
      return Code::kUnreachable;
    default:
      return Code::kIo;
  }
}

}  // namespace

Error SystemError(int number, std::string_view activity) {
  return Fail(CodeOfErrno(number), "{}: {}", activity, std::generic_category().message(number));
}

void BrokenInvariant(std::string_view condition, std::string_view detail,
                     std::source_location where) {
  fmt::print(stderr, "{}:{}: broken invariant {}: {}\n", where.file_name(), where.line(), condition,
             Printable(detail));
  std::abort();
}

}  // namespace weft
