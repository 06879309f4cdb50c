#pragma once

#include <boost/json/fwd.hpp>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/latency.h"
#include "common/result.h"
#include "daemon/monitor/metrics.h"
#include "daemon/monitor/recent_means.h"

namespace weft::monitor {

namespace json = boost::json;

/// One answer of /jmx. Hadoop's beans keep its names and types; all else is in `Weft:name=...`.
class Beans {
 public:
  using Filter = std::function<bool(const std::string& name)>;

  /// What Hadoop calls a metrics source. /prom shows its numbers too.
  struct Source {
    /// The bean's name is `Hadoop:service=DAEMON,name=` and this.
    std::string name;
    /// What its metrics' names begin with.
    std::string_view record;
    std::string_view context = "dfs";
  };

  /// `means` must outlive it.
  Beans(std::string_view daemon, Filter wanted, RecentMeans& means);
  ~Beans();

  /// Whether a bean that is costly to make has been asked for.
  bool WantsHadoop(std::string_view name) const { return wanted_(HadoopName(name)); }
  bool WantsWeft(std::string_view name) const { return wanted_(WeftName(name)); }

  /// `java_class` follows `org.apache.hadoop.hdfs.`.
  void AddHadoop(std::string_view name, std::string_view java_class, json::object attributes);
  /// Attributes that begin with `tag.` are its labels. It gets those for the context and the host.
  void AddSource(const Source& source, json::object attributes);
  void AddWeft(std::string_view name, json::object attributes);

  /// Sets NAMENumOps, and NAMEAvgTime in `unit`s. `bean` is any name that only this bean uses.
  void SetRate(json::object& attributes, std::string_view bean, std::string_view name,
               std::uint64_t count, Duration sum, Duration unit = std::chrono::milliseconds(1));

  /// An attribute a line, as scripts that use grep expect. With `only`, just that attribute, and
  /// kNotFound if a bean lacks it.
  Result<std::string> Text(const std::optional<std::string>& only) const;
  /// Adds the sources' numbers under the names that Hadoop's /prom gives them.
  void AddSourcesTo(Metrics& metrics) const;

 private:
  struct Bean;

  std::string HadoopName(std::string_view name) const;
  static std::string WeftName(std::string_view name);
  void Add(Bean bean);

  const std::string daemon_;
  const Filter wanted_;
  RecentMeans& means_;
  std::vector<Bean> beans_;
};

/// Count, SumSeconds, Buckets and Failures.
json::object ToJson(const Latencies& latencies);

/// `FSNamesystemCapacityTotal` becomes `fs_namesystem_capacity_total`.
std::string SnakeCase(std::string_view name);

}  // namespace weft::monitor
