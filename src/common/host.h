#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

// What the operating system knows of this process and its users.
namespace weft {

std::optional<std::string> EnvironmentVariable(const std::string& name);

std::string HostName();

/// The login name of the effective user.
std::string SystemUserName();

/// Who this process is to HDFS: `$HADOOP_USER_NAME`, or else the system user.
std::string HadoopUserName();

/// The user's groups, the primary one first; none for an unknown user. May wait on the network.
std::vector<std::string> GroupsOf(const std::string& user);

/// From the kernel's generator.
std::string RandomBytes(std::size_t count);
std::string RandomUuid();

}  // namespace weft
