#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/latency.h"

namespace weft::monitor {

using Labels = std::vector<std::pair<std::string, std::string>>;

/// One answer to Prometheus.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  /// A counter if its name ends in `_total`, and otherwise a gauge.
  template <typename Number>
    requires std::integral<Number> || std::floating_point<Number>
  void Add(std::string_view name, std::string_view help, Number value, const Labels& labels = {}) {
    AddNumber(name, help, static_cast<double>(value), labels);
  }
  /// A histogram, in seconds.
  void Add(std::string_view name, std::string_view help, const Latencies& latencies,
           const Labels& labels = {});
  /// For a figure of which only the name is known.
  void AddUntyped(std::string_view name, double value, const Labels& labels);

  /// In the text exposition format.
  std::string Text() const;

 private:
  struct Families;

  void AddNumber(std::string_view name, std::string_view help, double value, const Labels& labels);

  std::unique_ptr<Families> families_;
};

inline double Seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace weft::monitor
