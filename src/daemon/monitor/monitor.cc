#include "daemon/monitor/monitor.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <boost/json/value.hpp>

#include "common/host.h"
#include "common/text.h"
#include "common/version.h"
#include "daemon/monitor/bean_pattern.h"
#include "daemon/monitor/process.h"

namespace weft::monitor {
namespace {

constexpr unsigned kServiceUnavailable = 503;

Latencies AllCalls(const wire::IpcActivity& activity) {
  Latencies all;
  for (const auto& [method, calls] : activity.methods) all += calls;
  return all;
}

void AddPortBeans(const wire::IpcActivity& port, Beans& beans) {
  const Latencies all = AllCalls(port);
  const std::string number = std::to_string(port.port);
  const std::string name = "RpcActivityForPort" + number;
  json::object totals{{"tag.port", number},
                      {"ReceivedBytes", port.received_bytes},
                      {"SentBytes", port.sent_bytes},
                      {"NumOpenConnections", port.connections},
                      {"CallQueueLength", port.queued_calls},
                      {"RpcCallSuccesses", all.count() - std::min(all.failures, all.count())}};
  beans.SetRate(totals, name, "RpcQueueTime", all.count(), port.queue_time);
  beans.SetRate(totals, name, "RpcProcessingTime", all.count(), all.sum - port.queue_time);
  beans.AddSource({.name = name, .record = "Rpc", .context = "rpc"}, std::move(totals));

  json::object methods{{"tag.port", number}};
  for (const auto& [method, calls] : port.methods) {
    std::string capitalized = method;
    capitalized.front() = absl::ascii_toupper(capitalized.front());
    beans.SetRate(methods, name, capitalized, calls.count(), calls.sum);
  }
  beans.AddSource({.name = "RpcDetailedActivityForPort" + number,
                   .record = "Rpcdetailed",
                   .context = "rpcdetailed"},
                  std::move(methods));
}

void AddRpcBeans(const Status& status, Beans& beans) {
  for (const wire::IpcActivity& port : status.ports) AddPortBeans(port, beans);
  const wire::IpcActivity sum = SumOfPorts(status);
  const Latencies all = AllCalls(sum);
  json::object methods;
  for (const auto& [method, calls] : sum.methods) methods[method] = ToJson(calls);
  beans.AddWeft("Rpc", {{"Calls", ToJson(all)},
                        {"Failures", all.failures},
                        {"Connections", sum.connections},
                        {"Methods", std::move(methods)}});
}

void AddRpcMetrics(const wire::IpcActivity& rpc, const Labels& daemon, Metrics& metrics) {
  for (const auto& [method, calls] : rpc.methods) {
    const Labels labels = {daemon.front(), {"method", method}};
    metrics.Add("weft_rpc_duration_seconds", "Time from a call's arrival to its answer.", calls,
                labels);
    metrics.Add("weft_rpc_failures_total", "Calls that were answered with an error.",
                calls.failures, labels);
  }
  metrics.Add("weft_rpc_queue_seconds_total", "Time that calls waited for a handler.",
              Seconds(rpc.queue_time), daemon);
  metrics.Add("weft_rpc_queued_calls", "Calls that wait for a handler.", rpc.queued_calls, daemon);
  metrics.Add("weft_rpc_connections", "Open IPC connections.", rpc.connections, daemon);
  metrics.Add("weft_rpc_received_bytes_total", "Bytes of calls.", rpc.received_bytes, daemon);
  metrics.Add("weft_rpc_sent_bytes_total", "Bytes of answers.", rpc.sent_bytes, daemon);
}

void AddProcessMetrics(const ProcessUsage& usage, Metrics& metrics) {
  metrics.Add("process_cpu_seconds_total", "User and system time.", Seconds(usage.cpu_time));
  metrics.Add("process_resident_memory_bytes", "Resident memory.", usage.resident_bytes);
  metrics.Add("process_threads", "Threads.", usage.threads);
  metrics.Add("process_open_fds", "Open file descriptors.", usage.open_files);
  metrics.Add("process_max_fds", "The limit on file descriptors.", usage.max_open_files);
}

std::optional<std::string> ParameterOf(const HttpRequest& request, std::string_view name) {
  const auto found = request.target.query.find(name);
  return found == request.target.query.end() ? std::nullopt : std::optional(found->second);
}

class Monitor {
 public:
  Monitor(std::string_view daemon, Gather gather) : daemon_(daemon), gather_(std::move(gather)) {}

  Result<void> ServeHealth(const HttpRequest& /*request*/, HttpResponse& response) const {
    const Result<void> health = Look()->health;
    if (health) return response.Write("ok\n");
    response.SetStatus(kServiceUnavailable);
    return response.Write(Printable(health.error().message()) + '\n');
  }

  Result<void> ServeMetrics(const HttpRequest& /*request*/, HttpResponse& response) const {
    Metrics metrics;
    AddAll(*Look(), metrics);
    return response.Write(metrics.Text());
  }

  Result<void> ServeProm(const HttpRequest& /*request*/, HttpResponse& response) {
    const std::unique_ptr<Status> status = Look();
    Metrics metrics;
    AddAll(*status, metrics);
    // Those that list nodes are no sources, and would be made in vain.
    const auto may_be_source = [](const std::string& name) {
      return name.starts_with("Hadoop:") && !name.ends_with("NodeInfo");
    };
    Beans beans(daemon_, may_be_source, means_);
    AddAll(*status, beans);
    beans.AddSourcesTo(metrics);
    return response.Write(metrics.Text());
  }

  Result<void> ServeJmx(const HttpRequest& request, HttpResponse& response) {
    std::string names = ParameterOf(request, "qry").value_or("");
    std::optional<std::string> attribute;
    if (const auto get = ParameterOf(request, "get")) {
      const std::vector<std::string> parts = absl::StrSplit(*get, "::");
      if (parts.size() != 2) return Fail(Code::kInvalidArgument, "get takes BEAN::ATTRIBUTE");
      names = parts[0];
      attribute = parts[1];
    }
    ASSIGN_OR_RETURN(const BeanPattern pattern, BeanPattern::Parse(names));
    Beans beans(daemon_, [&](const std::string& name) { return pattern.Matches(name); }, means_);
    AddAll(*Look(), beans);
    ASSIGN_OR_RETURN(const std::string text, beans.Text(attribute));
    return response.Write(text);
  }

 private:
  std::unique_ptr<Status> Look() const {
    std::unique_ptr<Status> status = gather_();
    status->started_unix_ms = started_unix_ms_;
    return status;
  }

  void AddAll(const Status& status, Metrics& metrics) const {
    const Labels daemon = {{"daemon", absl::AsciiStrToLower(daemon_)}};
    metrics.Add("weft_build_info", "Always 1.", 1,
                {daemon.front(), {"version", std::string(Version())}});
    metrics.Add("weft_healthy", "1 if /health answers 200.", status.health.ok(), daemon);
    metrics.Add("process_start_time_seconds", "When the daemon began to serve, since 1970.",
                Seconds(std::chrono::milliseconds(started_unix_ms_)));
    AddProcessMetrics(ProcessUsage::Read(), metrics);
    AddRpcMetrics(SumOfPorts(status), daemon, metrics);
    status.AddTo(metrics);
  }

  void AddAll(const Status& status, Beans& beans) const {
    if (beans.WantsWeft("Daemon")) beans.AddWeft("Daemon", DaemonBean(status));
    status.AddTo(beans);
    AddRpcBeans(status, beans);
  }

  json::object DaemonBean(const Status& status) const {
    const ProcessUsage usage = ProcessUsage::Read();
    json::array bounds;
    for (const std::int64_t bound : kLatencyBoundsUs) {
      bounds.emplace_back(Seconds(std::chrono::microseconds(bound)));
    }
    return {{"Kind", daemon_},
            {"Version", Version()},
            {"Host", status.host.value_or(HostName())},
            {"StartTime", started_unix_ms_},
            {"Now", SystemClock().UnixMillis()},
            {"UptimeMillis", (SystemClock().Now() - started_) / std::chrono::milliseconds(1)},
            {"Healthy", status.health.ok()},
            {"Problem", status.health ? std::string() : status.health.error().message()},
            {"CpuSeconds", Seconds(usage.cpu_time)},
            {"ResidentBytes", usage.resident_bytes},
            {"OpenFiles", usage.open_files},
            {"MaxOpenFiles", usage.max_open_files},
            {"Threads", usage.threads},
            {"LatencyBoundsSeconds", std::move(bounds)}};
  }

  const std::string daemon_;
  const Gather gather_;
  const Instant started_ = SystemClock().Now();
  const std::int64_t started_unix_ms_ = SystemClock().UnixMillis();
  RecentMeans means_{SystemClock()};
};

}  // namespace

std::vector<HttpRoute> Routes(std::string_view daemon, Gather gather) {
  constexpr const char* kExposition = "text/plain; version=0.0.4; charset=utf-8";
  const auto monitor = std::make_shared<Monitor>(daemon, std::move(gather));
  return {{.path = "/health", .serve = std::bind_front(&Monitor::ServeHealth, monitor)},
          {.path = "/metrics",
           .content_type = kExposition,
           .serve = std::bind_front(&Monitor::ServeMetrics, monitor)},
          {.path = "/prom",
           .content_type = kExposition,
           .serve = std::bind_front(&Monitor::ServeProm, monitor)},
          {.path = "/jmx",
           .content_type = "application/json; charset=utf-8",
           .serve = std::bind_front(&Monitor::ServeJmx, monitor)}};
}

wire::IpcActivity SumOfPorts(const Status& status) {
  wire::IpcActivity sum;
  for (const wire::IpcActivity& port : status.ports) {
    for (const auto& [method, calls] : port.methods) sum.methods[method] += calls;
    sum.queue_time += port.queue_time;
    sum.queued_calls += port.queued_calls;
    sum.connections += port.connections;
    sum.received_bytes += port.received_bytes;
    sum.sent_bytes += port.sent_bytes;
  }
  return sum;
}

}  // namespace weft::monitor
