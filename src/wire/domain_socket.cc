#include "wire/domain_socket.h"

#include <absl/strings/str_replace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cerrno>
#include <filesystem>

namespace weft::wire {
namespace {

struct PathSocket {
  static Result<PathSocket> For(const std::string& path) {
    PathSocket made{.fd = Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0))};
    if (!made.fd.valid()) return SystemError(errno, "opening a socket");
    if (path.size() >= sizeof made.address.sun_path) {
      return Fail(Code::kInvalidArgument,
                  "{} is longer than the {} bytes that a socket's path may be", path,
                  sizeof made.address.sun_path - 1);
    }
    path.copy(static_cast<char*>(made.address.sun_path), path.size());
    return made;
  }

  const sockaddr* name() const { return reinterpret_cast<const sockaddr*>(&address); }

  Fd fd;
  sockaddr_un address{.sun_family = AF_UNIX};
};

Result<void> CheckSocketAncestor(const std::string& directory) {
  struct stat status{};
  if (stat(directory.c_str(), &status) != 0) return SystemError(errno, directory);
  if ((status.st_mode & S_IWOTH) != 0) {
    return Fail(Code::kPermissionDenied, "{} is world-writable", directory);
  }
  if ((status.st_mode & S_IWGRP) != 0 && status.st_gid != 0) {
    return Fail(Code::kPermissionDenied, "{} is writable by group {}, which is not root's",
                directory, status.st_gid);
  }
  if ((status.st_mode & S_IWUSR) != 0 && status.st_uid != 0 && status.st_uid != geteuid()) {
    return Fail(Code::kPermissionDenied, "{} belongs to user {}, who is neither root nor this user",
                directory, status.st_uid);
  }
  return {};
}

Result<void> RemoveOldSocket(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return {};
  if (!S_ISSOCK(status.st_mode)) {
    return Fail(Code::kAlreadyExists, "{} exists and is not a socket", path);
  }
  if (unlink(path.c_str()) != 0) return SystemError(errno, "removing " + path);
  return {};
}

}  // namespace

std::string SocketPathOf(std::string_view pattern, std::uint16_t port) {
  return absl::StrReplaceAll(std::string(pattern), {{"_PORT", std::to_string(port)}});
}

Result<void> CheckSocketPath(const std::string& path) {
  if (!path.starts_with('/') || path.ends_with('/')) {
    return Fail(Code::kInvalidArgument, "{} is not an absolute path to a file", path);
  }
  std::filesystem::path directory;
  for (const std::filesystem::path& name : std::filesystem::path(path).parent_path()) {
    directory /= name;
    RETURN_IF_ERROR(CheckSocketAncestor(directory));
  }
  return {};
}

Result<Fd> ListenAtPath(const std::string& path) {
  RETURN_IF_ERROR(CheckSocketPath(path));
  ASSIGN_OR_RETURN(PathSocket local, PathSocket::For(path));
  RETURN_IF_ERROR(RemoveOldSocket(path));
  if (bind(local.fd.get(), local.name(), sizeof local.address) != 0 ||
      chmod(path.c_str(), DEFFILEMODE) != 0 || listen(local.fd.get(), SOMAXCONN) != 0) {
    return SystemError(errno, "listening at " + path);
  }
  return std::move(local.fd);
}

Result<Socket> ConnectToPath(const std::string& path, Duration timeout) {
  ASSIGN_OR_RETURN(PathSocket peer, PathSocket::For(path));
  if (connect(peer.fd.get(), peer.name(), sizeof peer.address) != 0) {
    return SystemError(errno, "connecting to " + path);
  }
  return Socket(std::move(peer.fd), {.host = path}, timeout);
}

bool IsDomainSocket(const Socket& socket) {
  int domain = AF_UNSPEC;
  socklen_t size = sizeof domain;
  getsockopt(socket.descriptor(), SOL_SOCKET, SO_DOMAIN, &domain, &size);
  return domain == AF_UNIX;
}

}  // namespace weft::wire
