#pragma once

#include <sys/stat.h>

#include <string>

// For the files that a daemon keeps open, and begins again when they go.
namespace weft::cli {

inline bool IsFileAt(const std::string& path, int fd) {
  struct stat opened{};
  struct stat named{};
  return fstat(fd, &opened) == 0 && stat(path.c_str(), &named) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/// A serving daemon's umask would shut out those who could read the last file.
inline void CopyMode(int from, int to) {
  struct stat status{};
  if (fstat(from, &status) == 0) fchmod(to, status.st_mode & ACCESSPERMS);
}

}  // namespace weft::cli
