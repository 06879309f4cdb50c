#include "libhdfs/boundary.h"

#include <cstdio>
#include <string>

#include "common/text.h"
#include "wire/ipc.h"

namespace weft::libhdfs {
namespace {

struct LastException {
  std::string root_cause;
  std::string trace;
};

LastException& ThisThreadsException() {
  thread_local LastException last;
  return last;
}

char* TextUnlessEmpty(std::string& text) { return text.empty() ? nullptr : text.data(); }

/// Programs such as pyarrow show only the errno, and these say little of the cause.
bool NeedsExplaining(int number) {
  return number == EINTERNAL || number == EINVAL || number == EACCES;
}

void Describe(std::string_view signature, Code code, std::string_view message, LastException& to) {
  std::string_view call = signature.substr(0, signature.find('('));
  call.remove_prefix(call.find_last_of(" *") + 1);
  const std::string_view java_class = wire::ExceptionClassOf(code);
  to.root_cause = fmt::format("{}: {}", java_class.substr(java_class.rfind('.') + 1), message);
  to.trace = fmt::format("{}: {}\n\tat {}\n", java_class, message, call);
}

}  // namespace

int ErrnoOf(Code code) {
  switch (code) {
    case Code::kNotFound:
      return ENOENT;
    case Code::kPermissionDenied:
    case Code::kNotAuthorized:
    case Code::kReadOnly:
      return EACCES;
    case Code::kNotDirectory:
      return ENOTDIR;
    case Code::kInvalidArgument:
    case Code::kInvalidPath:
      return EINVAL;
    case Code::kSafeMode:
      return EROFS;
    case Code::kAlreadyExists:
      return EEXIST;
    case Code::kNameQuota:
    case Code::kSpaceQuota:
    case Code::kTypeQuota:
      return EDQUOT;
    case Code::kUnsupported:
      return ENOTSUP;
    case Code::kLeaseExpired:
      return ESTALE;
    default:
      return EINTERNAL;
  }
}

void NoteFailure(const char* call, Code code, std::string_view message, int number) {
  LastException& last = ThisThreadsException();
  try {
    Describe(call, code, message, last);
    if (NeedsExplaining(number)) {
      std::fprintf(stderr, "libhdfs: %s\n", Printable(last.root_cause).c_str());
    }
  } catch (const std::bad_alloc&) {
    last = {};
  }
  errno = number;
}

char* NewText(std::string_view text) {
  char* copy = new char[text.size() + 1]{};
  text.copy(copy, text.size());
  return copy;
}

}  // namespace weft::libhdfs

char* hdfsGetLastExceptionRootCause() {
  return weft::libhdfs::TextUnlessEmpty(weft::libhdfs::ThisThreadsException().root_cause);
}

char* hdfsGetLastExceptionStackTrace() {
  return weft::libhdfs::TextUnlessEmpty(weft::libhdfs::ThisThreadsException().trace);
}
