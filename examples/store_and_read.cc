// Stores a greeting as an RS-6-3 file and reads part of it back.
// Usage: HADOOP_CONF_DIR=minicluster/conf store_and_read

#include <weft/file_system.h>

#include <array>
#include <iostream>

namespace {

weft::Result<void> Store(const weft::FileSystem& fs, std::string_view path) {
  const auto file = fs.Create(path, {.ec_policy = "RS-6-3-1024k"});
  if (!file) return file.error();
  if (auto written = (*file)->Write("Hello, Weft!"); !written) return written;
  return (*file)->Close();  // Only this says that the bytes are stored.
}

weft::Result<std::string> ReadFrom(const weft::FileSystem& fs, std::string_view path,
                                   std::uint64_t offset) {
  const auto file = fs.Open(path);
  if (!file) return file.error();
  std::array<std::uint8_t, 100> bytes{};
  const auto count = (*file)->ReadAt(offset, bytes);
  if (!count) return count.error();
  return std::string(bytes.begin(), bytes.begin() + *count);
}

weft::Result<void> Run() {
  const auto config = weft::Config::FromEnvironment();
  if (!config) return config.error();
  const auto fs = weft::FileSystem::Connect(*config);
  if (!fs) return fs.error();

  const std::string_view path = "weft-example";  // In the user's home directory.
  if (auto stored = Store(*fs, path); !stored) return stored;
  const auto text = ReadFrom(*fs, path, 7);
  if (!text) return text.error();
  std::cout << *text << '\n';
  return fs->Delete(path);
}

}  // namespace

int main() {
  const weft::Result<void> outcome = Run();
  if (!outcome) std::cerr << outcome.error().message() << '\n';
  return outcome ? 0 : 1;
}
