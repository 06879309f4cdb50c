#pragma once

#include <boost/endian/conversion.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace weft {

using ByteView = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kGiB = 1024 * kMiB;

inline ByteView AsBytes(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline MutableBytes AsMutableBytes(std::string& text) {
  return {reinterpret_cast<std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view AsText(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <std::unsigned_integral T>
T LoadBigEndian(const std::uint8_t* from) {
  return boost::endian::endian_load<T, sizeof(T), boost::endian::order::big>(from);
}

template <std::unsigned_integral T>
void StoreBigEndian(T value, std::uint8_t* to) {
  boost::endian::endian_store<T, sizeof(T), boost::endian::order::big>(to, value);
}

template <std::unsigned_integral T>
void AppendBigEndian(T value, std::string& to) {
  to.resize(to.size() + sizeof(T));
  StoreBigEndian(value, AsMutableBytes(to).last(sizeof(T)).data());
}

constexpr std::uint64_t CeilDiv(std::uint64_t value, std::uint64_t divisor) {
  return (value / divisor) + (value % divisor == 0 ? 0 : 1);
}
constexpr std::uint64_t RoundUp(std::uint64_t value, std::uint64_t step) {
  return CeilDiv(value, step) * step;
}
constexpr std::uint64_t RoundDown(std::uint64_t value, std::uint64_t step) {
  return value - (value % step);
}

/// Uninitialised memory that starts on a page: the kernel copies into it about twice as fast as
/// into what malloc returns.
class AlignedBuffer {
 public:
  AlignedBuffer() = default;
  explicit AlignedBuffer(std::size_t size);

  std::uint8_t* data() const { return memory_.get(); }
  std::size_t size() const { return memory_ ? size_ : 0; }
  MutableBytes bytes() const { return {data(), size()}; }

  /// The first `size` bytes, reallocating if there are fewer; that discards the contents.
  MutableBytes Fit(std::size_t size);

 private:
  struct Free {
    void operator()(std::uint8_t* memory) const { std::free(memory); }
  };

  std::unique_ptr<std::uint8_t, Free> memory_;
  std::size_t size_ = 0;
};

}  // namespace weft
