#include "wire/clock_probe.h"

#include "hadoop/hdfs.pb.h"
#include "weft/clock.pb.h"

namespace weft::wire {
namespace {

constexpr std::string_view kReadClockMethod = "weftReadClock";

}  // namespace

void ServeClock(const Clock& clock, IpcProtocol& protocol) {
  protocol.Serve<hadoop::Empty, proto::ClockReading>(
      kReadClockMethod, [&clock](const IpcCaller& /*caller*/, const hadoop::Empty& /*request*/) {
        proto::ClockReading reading;
        reading.set_unix_ms(clock.UnixMillis());
        return reading;
      });
}

Result<ClockOffset> ProbeClock(IpcClient& server, const Clock& ours) {
  using std::chrono::milliseconds;
  proto::ClockReading reading;
  const Instant asked = ours.Now();
  RETURN_IF_ERROR(server.Call(kReadClockMethod, hadoop::Empty(), reading));
  const auto half_way = std::chrono::ceil<milliseconds>((ours.Now() - asked) / 2);
  return ClockOffset{.ahead = milliseconds(reading.unix_ms() - ours.UnixMillis()) + half_way,
                     .doubt = half_way};
}

}  // namespace weft::wire
