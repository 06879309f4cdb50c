#include "daemon/webhdfs/api.h"

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "daemon/json_text.h"
#include "daemon/web_user.h"
#include "wire/ipc.h"

namespace weft::webhdfs {
namespace {

Result<void> SendJson(HttpExchange& exchange, const boost::json::value& json) {
  const std::string text = JsonText(json);
  exchange.SetHeader("Content-Type", kJsonType);
  exchange.SetLength(text.size());
  return exchange.Write(text);
}

// Hadoop goes by the exception's class, and every other IOException is 403.
unsigned WebHdfsStatusOf(Code code) {
  switch (code) {
    case Code::kInvalidArgument:
    case Code::kInvalidPath:
    case Code::kPrecondition:
    case Code::kUnsupported:
      return 400;
    case Code::kNotFound:
      return 404;
    default:
      return 403;
  }
}

Result<void> SendRemoteException(const Error& error, HttpExchange& exchange) {
  // Java's WebHDFS client fails over only on this very class.
  const Code code = error.code() == Code::kRetryOnActive ? Code::kStandby : error.code();
  const std::string_view java_class = wire::ExceptionClassOf(code);
  exchange.SetStatus(WebHdfsStatusOf(code));
  return SendJson(exchange, {{"RemoteException",
                              {{"exception", java_class.substr(java_class.find_last_of(".$") + 1)},
                               {"javaClassName", java_class},
                               {"message", error.message()}}}});
}

}  // namespace

Result<void> Request::Answer(const boost::json::value& json) const {
  return SendJson(exchange, json);
}

Result<void> Request::Answer(std::string_view key, boost::json::value json) const {
  boost::json::value outer;
  outer.emplace_object().emplace(key, std::move(json));
  return Answer(outer);
}

Result<void> Request::AnswerNothing() const {
  exchange.SetLength(0);
  return {};
}

Error Request::NoSuchOperation() const {
  if (parameters.op().empty()) return Fail(Code::kUnsupported, "the parameter op is missing");
  return Parameters::Invalid(
      "op", fmt::format("{} is not a valid {} operation.", parameters.op(), method()));
}

HttpApi Api(const Config& config, std::function<Result<void>(const Request&)> serve) {
  return {.prefix = std::string(kPrefix),
          .max_requests = kMaxRequests,
          .serve = [static_user = StaticWebUser(config), serve = std::move(serve)](
                       const HttpRequest& request, HttpExchange& exchange) -> Result<void> {
            const Parameters parameters(request.target);
            ASSIGN_OR_RETURN(const Identity who, parameters.Who(static_user));
            return serve({parameters, who, request.peer_ip, exchange});
          },
          .explain = SendRemoteException};
}

}  // namespace weft::webhdfs
