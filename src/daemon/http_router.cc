#include "daemon/http_router.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>

#include <boost/asio/ip/address.hpp>
#include <boost/beast/core/string.hpp>

namespace weft {
namespace {

using HttpField = wire::http::field;
using RequestHead = wire::http::request_header<>;

constexpr std::string_view kOnLoopback = "this port is on loopback";

unsigned HttpStatusOf(Code code) {
  switch (code) {
    case Code::kInvalidArgument:
    case Code::kInvalidPath:
    case Code::kProtocol:
    case Code::kUnsupported:
      return 400;
    case Code::kPermissionDenied:
      return 403;
    case Code::kNotFound:
      return 404;
    case Code::kRetryLater:
    case Code::kSafeMode:
    case Code::kStandby:
      return 503;
    default:
      return 500;
  }
}

bool IsReadingMethod(std::string_view method) { return method == "GET" || method == "HEAD"; }

bool ClaimsToBeBrowser(const RequestHead& head) {
  return head[HttpField::user_agent].starts_with("Mozilla");
}

bool HasBrowsersOwnField(const RequestHead& head) {
  return head.count(HttpField::origin) > 0 || head.count("Sec-Fetch-Site") > 0;
}

// Any other coding would be stored as it came, or be taken for no body at all.
bool HasKnownCoding(const RequestHead& head) {
  const std::size_t codings = head.count(HttpField::transfer_encoding);
  return codings == 0 ||
         (codings == 1 && boost::beast::iequals(head[HttpField::transfer_encoding], "chunked"));
}

}  // namespace

bool HttpRouter::Answer(SocketExchange& exchange, const std::string& peer_ip) {
  const auto refuse = [&exchange](unsigned status, std::string_view reason) {
    exchange.Refuse(status, reason);
    return false;
  };
  const RequestHead& head = exchange.head();
  if (!HasKnownCoding(head)) return refuse(501, "the only Transfer-Encoding served is chunked");
  Result<wire::HttpTarget> target = wire::HttpTarget::Parse(head.target());
  if (!target) return refuse(400, target.error().message());
  const HttpRequest request{.target = *std::move(target),
                            .peer_ip = peer_ip,
                            // Like a page's request, it must change nothing.
                            .from_browser = exchange.method() == "HEAD" ||
                                            ClaimsToBeBrowser(head) || HasBrowsersOwnField(head)};
  Result<void> served;
  if (IsForApi(request.target.path)) {
    served = CallApi(request, exchange);
    if (!served && !exchange.begun()) {
      exchange.Reset();
      served = api_->explain(served.error(), exchange);
    }
  } else if (!IsReadingMethod(exchange.method())) {
    return refuse(405, "only GET and HEAD are served");
  } else if (!exchange.read_whole()) {
    return refuse(413, "a request may have no body");
  } else {
    served = CallRoute(request, exchange);
  }
  if (served) return exchange.Finish().ok();
  if (!exchange.begun())
    return refuse(HttpStatusOf(served.error().code()), served.error().message());
  exchange.Abandon();
  return false;
}

bool HttpRouter::IsForApi(std::string_view path) const {
  return api_ && path.starts_with(api_->prefix) &&
         (path.size() == api_->prefix.size() || path[api_->prefix.size()] == '/');
}

Result<void> HttpRouter::CallApi(const HttpRequest& request, SocketExchange& exchange) {
  const RequestHead& head = exchange.head();
  // PowerShell calls itself Mozilla too, but states no language.
  const bool browser = HasBrowsersOwnField(head) ||
                       (ClaimsToBeBrowser(head) && head.count(HttpField::accept_language) > 0);
  if (head.count(HttpField::origin) > 0 || (browser && !IsReadingMethod(exchange.method()))) {
    return Fail(Code::kPermissionDenied, "a web page may not call {}", api_->prefix);
  }
  if (loopback_ || browser) {
    RETURN_IF_ERROR(
        CheckHost(head[HttpField::host], loopback_ ? kOnLoopback : "a browser asks for this host"));
  }
  const absl::Cleanup leave = [this] { --api_requests_; };
  if (++api_requests_ > api_->max_requests) {
    return Fail(Code::kRetryLater, "the server is at its limit of {} requests to {} at once",
                api_->max_requests, api_->prefix);
  }
  return api_->serve(request, exchange);
}

Result<void> HttpRouter::CallRoute(const HttpRequest& request, SocketExchange& exchange) const {
  if (loopback_) RETURN_IF_ERROR(CheckHost(exchange.head()[HttpField::host], kOnLoopback));
  const auto route = std::ranges::find(routes_, request.target.path, &HttpRoute::path);
  if (route == routes_.end()) {
    return Fail(Code::kNotFound, "nothing is served at {}", request.target.path);
  }
  exchange.SetHeader("Content-Type", route->content_type);
  return route->serve(request, exchange);
}

// A page could make this port its own origin by pointing a name of its own at it.
Result<void> HttpRouter::CheckHost(std::string_view header, std::string_view why) const {
  if (header.empty()) return {};
  ASSIGN_OR_RETURN(const Address named, Address::Parse(header, 0));
  boost::system::error_code not_numeric;
  boost::asio::ip::make_address(named.host, not_numeric);
  const auto is_named = [&](const std::string& name) {
    return absl::EqualsIgnoreCase(name, named.host);
  };
  if (!not_numeric || std::ranges::any_of(host_names_, is_named)) return {};
  return Fail(Code::kPermissionDenied,
              "{}, and {} is not a name for that; give the host's own name or its IP address", why,
              named.host);
}

}  // namespace weft
