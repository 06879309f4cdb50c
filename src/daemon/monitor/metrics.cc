#include "daemon/monitor/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <map>

#include "daemon/json_text.h"

namespace weft::monitor {

using prometheus::ClientMetric;
using prometheus::MetricType;

struct Metrics::Families {
  ClientMetric& AddSample(std::string_view name, std::string_view help, MetricType type,
                          const Labels& labels) {
    const auto [place, is_new] = places.emplace(name, all.size());
    if (is_new) all.push_back({.name = std::string(name), .help = std::string(help), .type = type});
    ClientMetric& sample = all[place->second].metric.emplace_back();
    for (const auto& [label, value] : labels)
      sample.label.push_back({label, WellFormedUtf8(value)});
    return sample;
  }

  std::vector<prometheus::MetricFamily> all;
  std::map<std::string, std::size_t> places;
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::AddNumber(std::string_view name, std::string_view help, double value,
                        const Labels& labels) {
  if (name.ends_with("_total")) {
    families_->AddSample(name, help, MetricType::Counter, labels).counter.value = value;
  } else {
    families_->AddSample(name, help, MetricType::Gauge, labels).gauge.value = value;
  }
}

void Metrics::AddUntyped(std::string_view name, double value, const Labels& labels) {
  families_->AddSample(name, {}, MetricType::Untyped, labels).untyped.value = value;
}

void Metrics::Add(std::string_view name, std::string_view help, const Latencies& latencies,
                  const Labels& labels) {
  ClientMetric::Histogram& histogram =
      families_->AddSample(name, help, MetricType::Histogram, labels).histogram;
  histogram.sample_sum = Seconds(latencies.sum);
  for (std::size_t i = 0; i < latencies.buckets.size(); ++i) {
    histogram.sample_count += latencies.buckets[i];
    const double bound = i < kLatencyBoundsUs.size()
                             ? Seconds(std::chrono::microseconds(kLatencyBoundsUs[i]))
                             : std::numeric_limits<double>::infinity();
    histogram.bucket.push_back({.cumulative_count = histogram.sample_count, .upper_bound = bound});
  }
}

std::string Metrics::Text() const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->all);
}

}  // namespace weft::monitor
