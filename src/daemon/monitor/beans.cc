#include "daemon/monitor/beans.h"

#include <absl/strings/ascii.h>

#include <boost/json/value.hpp>

#include "common/host.h"
#include "daemon/json_text.h"
#include "daemon/monitor/disks.h"

namespace weft::monitor {
namespace {

constexpr std::string_view kTagPrefix = "tag.";

std::string AttributeLine(std::string_view name, const json::value& value) {
  // Boost.JSON would write 12.5 as 1.25E1, which shell scripts cannot compare.
  const std::string text =
      value.is_double() ? fmt::format("{:.6f}", value.get_double()) : JsonText(value);
  return fmt::format("    \"{}\" : {}", name, text);
}

Labels LabelsOfTags(const json::object& attributes) {
  Labels labels;
  for (const auto& attribute : attributes) {
    const std::string_view name = attribute.key();
    if (!name.starts_with(kTagPrefix)) continue;
    labels.emplace_back(absl::AsciiStrToLower(std::string(name.substr(kTagPrefix.size()))),
                        attribute.value().as_string().c_str());
  }
  return labels;
}

}  // namespace

struct Beans::Bean {
  std::string name;
  std::string type;
  std::string record;  // Empty unless it is a source.
  json::object attributes;
};

Beans::Beans(std::string_view daemon, Filter wanted, RecentMeans& means)
    : daemon_(daemon), wanted_(std::move(wanted)), means_(means) {}

Beans::~Beans() = default;

std::string Beans::HadoopName(std::string_view name) const {
  return fmt::format("Hadoop:service={},name={}", daemon_, name);
}

std::string Beans::WeftName(std::string_view name) { return fmt::format("Weft:name={}", name); }

void Beans::Add(Bean bean) {
  if (wanted_(bean.name)) beans_.push_back(std::move(bean));
}

void Beans::AddHadoop(std::string_view name, std::string_view java_class, json::object attributes) {
  Add({.name = HadoopName(name),
       .type = fmt::format("org.apache.hadoop.hdfs.{}", java_class),
       .attributes = std::move(attributes)});
}

void Beans::AddSource(const Source& source, json::object attributes) {
  attributes["tag.Context"] = source.context;
  attributes["tag.Hostname"] = HostName();
  Add({.name = HadoopName(source.name),
       .type = source.name,
       .record = std::string(source.record),
       .attributes = std::move(attributes)});
}

void Beans::AddWeft(std::string_view name, json::object attributes) {
  Add({.name = WeftName(name), .type = std::string(name), .attributes = std::move(attributes)});
}

void Beans::SetRate(json::object& attributes, std::string_view bean, std::string_view name,
                    std::uint64_t count, Duration sum, Duration unit) {
  const Duration mean = means_.Of(fmt::format("{}.{}", bean, name), count, sum);
  attributes[fmt::format("{}NumOps", name)] = count;
  attributes[fmt::format("{}AvgTime", name)] = Seconds(mean) / Seconds(unit);
}

Result<std::string> Beans::Text(const std::optional<std::string>& only) const {
  std::vector<std::string> objects;
  for (const Bean& bean : beans_) {
    if (only && !bean.attributes.contains(*only)) {
      return Fail(Code::kNotFound, "{} has no attribute {}", bean.name, *only);
    }
    std::vector<std::string> lines = {AttributeLine("name", json::value(bean.name)),
                                      AttributeLine("modelerType", json::value(bean.type))};
    for (const auto& attribute : bean.attributes) {
      const std::string_view name = attribute.key();
      if (!only || name == *only) lines.push_back(AttributeLine(name, attribute.value()));
    }
    objects.push_back(fmt::format(" {{\n{}\n  }}", fmt::join(lines, ",\n")));
  }
  return fmt::format("{{\n  \"beans\" : [{} ]\n}}\n", fmt::join(objects, ","));
}

void Beans::AddSourcesTo(Metrics& metrics) const {
  for (const Bean& bean : beans_) {
    if (bean.record.empty()) continue;
    const Labels labels = LabelsOfTags(bean.attributes);
    for (const auto& attribute : bean.attributes) {
      if (!attribute.value().is_number()) continue;
      metrics.AddUntyped(SnakeCase(bean.record + std::string(attribute.key())),
                         attribute.value().to_number<double>(), labels);
    }
  }
}

json::object ToJson(const Latencies& latencies) {
  return {{"Count", latencies.count()},
          {"SumSeconds", Seconds(latencies.sum)},
          {"Buckets", json::array(latencies.buckets.begin(), latencies.buckets.end())},
          {"Failures", latencies.failures}};
}

json::object ToJson(const DiskFigures& disk) {
  return {{"Id", disk.id},
          {"Directory", disk.directory},
          {"Type", disk.type},
          {"State", disk.state},
          {"CapacityBytes", disk.capacity_bytes},
          {"UsedBytes", disk.used_bytes},
          {"RemainingBytes", disk.remaining_bytes},
          {"Replicas", disk.replicas}};
}

std::string SnakeCase(std::string_view name) {
  std::string snake;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool begins_word = i > 0 && absl::ascii_isupper(name[i]) &&
                             (!absl::ascii_isupper(name[i - 1]) ||
                              (i + 1 < name.size() && absl::ascii_islower(name[i + 1])));
    if (begins_word) snake += '_';
    snake += absl::ascii_tolower(name[i]);
  }
  return snake;
}

}  // namespace weft::monitor
