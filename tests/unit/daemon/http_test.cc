#include "daemon/http.h"

#include <sys/socket.h>

#include <atomic>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "daemon/http_site.h"
#include "support/eventually.h"
#include "support/held_port.h"
#include "support/results.h"
#include "wire/http_client.h"
#include "wire/http_reader.h"
#include "wire/socket.h"

namespace weft {
namespace {

using test::Eventually;
using test::Must;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::chrono::seconds kHttpPatience{60};

class Http : public testing::Test {
 protected:
  void SetUp() override { Restart(); }

  void Restart() {
    const auto echo = [](const HttpRequest& request, HttpResponse& response) {
      return response.Write(fmt::format("{}{}", request.target.query.at("say"),
                                        request.from_browser ? " (browser)" : ""));
    };
    const auto fail = [](const HttpRequest& request, HttpResponse& response) -> Result<void> {
      RETURN_IF_ERROR(response.Write(request.target.query.at("after")));
      return Fail(Code::kPermissionDenied, "not\r\nyou");
    };
    const auto endless = [this](const HttpRequest& request, HttpResponse& response) {
      ++running_;
      const std::string piece(request.target.query.contains("loud") ? kMiB : 0, 'x');
      EXPECT_TRUE(Eventually([&] { return !response.Write(piece) || !response.CheckWanted(); }));
      --running_;
      return Result<void>();
    };
    server_ = Must(HttpServer::Bind(options_));
    const auto api = [endless](const HttpRequest& request, HttpExchange& exchange) -> Result<void> {
      if (request.target.path == "/api/endless") return endless(request, exchange);
      exchange.SetHeader("Path", request.target.path);
      std::string body;
      RETURN_IF_ERROR(exchange.ReadBody([&body](std::string_view piece) -> Result<void> {
        if (piece == "!") return Fail(Code::kNoSpace, "full");
        body += piece;
        return {};
      }));
      exchange.SetLength(body.size());
      return exchange.Write(body);
    };
    const auto explain = [](const Error& error, HttpExchange& exchange) {
      exchange.SetStatus(409);
      return exchange.Write(error.message());
    };
    server_->Mount({.prefix = "/api", .max_requests = 1, .serve = api, .explain = explain});
    server_->Serve({{.path = "/echo", .serve = echo},
                    {.path = "/fail", .serve = fail},
                    {.path = "/endless", .serve = endless}});
  }

  Address address() const { return {.host = "127.0.0.1", .port = server_->port()}; }

  Result<std::string> Get(const wire::HttpTarget& target) const {
    std::string body;
    RETURN_IF_ERROR(wire::HttpGet(address(), target, kHttpPatience, [&](std::string_view piece) {
      body += piece;
      return Result<void>();
    }));
    return body;
  }

  wire::Socket Send(std::string_view text) const {
    wire::Socket socket = Must(wire::Socket::Connect(address(), kHttpPatience));
    Must(socket.Send({AsBytes(text)}));
    return socket;
  }

  /// All that comes until the server closes the connection.
  static std::string Drain(const wire::Socket& socket) {
    std::string all;
    std::array<char, 4096> piece{};
    while (socket.WaitReadable(kHttpPatience)) {
      const ssize_t count = recv(socket.descriptor(), piece.data(), piece.size(), 0);
      if (count <= 0) return all;
      all.append(piece.data(), count);
    }
    throw std::runtime_error("the connection stays open");
  }

  std::string Raw(std::string_view target, std::string_view headers = "") const {
    return Drain(
        Send(fmt::format("GET {} HTTP/1.1\r\n{}Connection: close\r\n\r\n", target, headers)));
  }

  std::string Put(std::string_view headers, std::string_view body) const {
    return Drain(
        Send(fmt::format("PUT /api HTTP/1.1\r\n{}\r\nConnection: close\r\n\r\n{}", headers, body)));
  }

  HttpServer::Options options_{.address = {.host = "127.0.0.1"}, .host_names = {"named.example"}};
  std::atomic<int> running_ = 0;
  std::unique_ptr<HttpServer> server_;
};

TEST_F(Http, AQueryCarriesAnyText) {
  std::string text = "a b+c&d=e%20#?/é";
  for (int byte = 0; byte < 256; ++byte) text += static_cast<char>(byte);
  EXPECT_EQ(Must(Get({"/echo", {{"say", text}}})), text);
  EXPECT_THAT(Raw("/echo?say=as+Java%2Bdoes&say=second"), HasSubstr("\r\nas Java+does\r\n"));
}

TEST_F(Http, TheLongestPathFitsARequest) {
  std::string path;
  for (int i = 0; i < 8000; ++i) path += "\U0001F600";
  EXPECT_EQ(Must(Get({"/echo", {{"say", path}}})), path);
}

TEST_F(Http, AConnectionTakesOneRequestAfterAnother) {
  EXPECT_THAT(Drain(Send("GET /echo?say=one HTTP/1.1\r\n\r\n"
                         "GET /echo?say=two HTTP/1.1\r\nConnection: close\r\n\r\n")),
              AllOf(HasSubstr("\r\n\r\n3\r\none\r\n0\r\n\r\nHTTP/1.1 200 OK\r\n"),
                    EndsWith("\r\n\r\n3\r\ntwo\r\n0\r\n\r\n")));
}

TEST_F(Http, HeadGetsTheStatusAlone) {
  EXPECT_THAT(Drain(Send("HEAD /echo?say=one HTTP/1.1\r\n\r\n"
                         "GET /echo?say=two HTTP/1.1\r\nConnection: close\r\n\r\n")),
              AllOf(StartsWith("HTTP/1.1 200 OK"), HasSubstr("\r\n\r\nHTTP/1.1 200 OK\r\n"),
                    testing::Not(HasSubstr("\r\none")), EndsWith("\r\ntwo\r\n0\r\n\r\n")));
}

TEST(HttpSites, GiveADefaultPortUpToOneOfOursButNotToAStranger) {
  const test::HeldPort held;
  const std::uint16_t port = held.address().port;
  const HttpSite site = Must(HttpSite::Load(Config(), "dfs.datanode.http.address", port));
  {
    const auto first = Must(site.Bind("DataNode", {}));
    EXPECT_EQ(first->port(), port);
    EXPECT_NE(Must(site.Bind("DataNode", {}))->port(), port);
  }
  const auto stranger = Must(HttpServer::Bind({.address = held.address()}));
  const auto refused = site.Bind("DataNode", {});
  ASSERT_FALSE(refused);
  EXPECT_THAT(
      refused.error().message(),
      AllOf(HasSubstr(site.key), HasSubstr(held.address().ToString()), HasSubstr("in use")));
}

TEST_F(Http, AnOldClientGetsNoChunks) {
  EXPECT_THAT(Drain(Send("GET /echo?say=plain HTTP/1.0\r\n\r\n")), EndsWith("\r\n\r\nplain"));
}

TEST_F(Http, AFailureIsAStatusAtFirstAndCutsTheBodyShortLater) {
  EXPECT_FAILS(Get({"/fail", {{"after", ""}}}), Code::kIo, "status 403: not\\x0d\\x0ayou");
  EXPECT_FAILS(Get({"/fail", {{"after", "so far"}}}), Code::kUnreachable, "closed");
}

TEST_F(Http, AnOldClientCanTellABodyThatWasCutShort) {
  const wire::Socket socket = Send("GET /fail?after=half HTTP/1.0\r\n\r\n");
  std::array<char, 4096> piece{};
  ssize_t count = 1;
  while (count > 0 && socket.WaitReadable(kHttpPatience)) {
    count = recv(socket.descriptor(), piece.data(), piece.size(), 0);
  }
  EXPECT_EQ(count < 0 ? errno : 0, ECONNRESET);
}

// Packets keep their bounds here. Each ends just inside the next field.
TEST(HttpReaders, LimitAHeadThatComesAFieldAtATime) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), 0);
  wire::Socket sender(Fd{ends[0]}, {}, kHttpPatience);
  const wire::Socket receiver(Fd{ends[1]}, {}, kHttpPatience);
  Must(sender.Send({AsBytes("GET / HTTP/1.1\r\nA")}));
  const std::string field = ": " + std::string(100, 'x') + "\r\nA";
  for (int i = 0; i < 20; ++i) Must(sender.Send({AsBytes(field)}));
  Must(sender.Send({AsBytes(": last\r\n\r\n")}));
  wire::http::request_parser<wire::http::empty_body> parser;
  EXPECT_FAILS(
      wire::HttpReader(receiver, 1000).Advance(parser, SystemClock().Now() + kHttpPatience),
      Code::kInvalidArgument, "1000 bytes");
}

TEST(LineSplitters, JoinPiecesAndBreakALineThatIsTooLong) {
  std::vector<std::string> lines;
  wire::LineSplitter splitter([&](std::string_view line) { lines.emplace_back(line); });
  const std::string longest(wire::LineSplitter::kMaxLineBytes, '.');
  for (const std::string& piece :
       std::vector<std::string>{"a", "b\n\nc", "\n", longest, "\n..", longest, "\nend"}) {
    splitter.Add(piece);
  }
  splitter.Finish();
  EXPECT_TRUE((lines == std::vector<std::string>{"ab", "", "c", longest, longest, "..", "end"}));
}

TEST_F(Http, BadRequestsAreRefusedWithTheirCause) {
  const auto refusal = [](std::string_view status, std::string_view cause) {
    return AllOf(StartsWith(fmt::format("HTTP/1.1 {} ", status)), HasSubstr(cause),
                 HasSubstr("Content-Type: text/plain"), HasSubstr("nosniff"));
  };
  EXPECT_THAT(Raw("/%3Cb%3E%0A"), refusal("404", "nothing is served at /<b>\\x0a"));
  EXPECT_THAT(Raw("/echo?say=%zz"), refusal("400", "the URL is malformed"));
  EXPECT_THAT(Drain(Send("hrpc\x09\r\n\r\n")), refusal("400", "malformed HTTP"));
  EXPECT_THAT(Drain(Send("DELETE /echo HTTP/1.1\r\n\r\n")), refusal("405", "Allow: GET"));
  EXPECT_THAT(Raw("/echo", "Content-Length: 99999999999\r\n"), refusal("413", "no body"));
  EXPECT_THAT(Raw("/echo", "Transfer-Encoding: chunked\r\n"), refusal("413", "no body"));
  EXPECT_THAT(Raw("/" + std::string(200 * kKiB, 'x')), refusal("431", "131072 bytes"));
  EXPECT_THAT(Raw("/echo", "Long: " + std::string(70 * kKiB, 'x') + "\r\n"),
              refusal("431", "64 KiB"));
  EXPECT_EQ(Must(Get({"/echo", {{"say", "still here"}}})), "still here");
}

TEST_F(Http, OnLoopbackOnlyNamesOfThisHostAreServed) {
  for (const char* host : {"localhost:1", "127.0.0.1", "[::1]:80", "NAMED.example"}) {
    EXPECT_THAT(Raw("/echo?say=hi", fmt::format("Host: {}\r\n", host)), StartsWith("HTTP/1.1 200"));
  }
  EXPECT_THAT(Raw("/echo?say=hi", "Host: other.example:80\r\n"), StartsWith("HTTP/1.1 403"));
}

TEST_F(Http, HandlersLearnThatABrowserAsks) {
  for (const char* header : {"User-Agent: Mozilla/5.0", "Origin: null", "sec-fetch-site: none"}) {
    EXPECT_THAT(Raw("/echo?say=hi", fmt::format("{}\r\n", header)), HasSubstr("hi (browser)"));
  }
  EXPECT_THAT(Raw("/echo?say=hi", "User-Agent: Java/17\r\n"), HasSubstr("hi\r\n"));
}

TEST_F(Http, AConnectionPastTheLimitIsToldSo) {
  options_.max_connections = 1;
  Restart();
  {
    const wire::Socket busy = Send("GET /endless HTTP/1.1\r\n\r\n");
    ASSERT_TRUE(Eventually([&] { return running_ == 1; }));
    EXPECT_FAILS(Get({"/echo", {{"say", ""}}}), Code::kIo, "503: the server is at its limit of 1");
  }
  EXPECT_TRUE(Eventually([&] { return Get({"/echo", {{"say", ""}}}).ok(); }));
}

TEST_F(Http, AnIdleConnectionGivesWayAtTheLimit) {
  options_.max_connections = 1;
  options_.idle_grace = Duration::zero();
  options_.idle_timeout = std::chrono::hours(1);
  Restart();
  const wire::Socket idle = Send("GET /echo?say=one HTTP/1.1\r\n\r\n");
  ASSERT_TRUE(idle.WaitReadable(kHttpPatience));
  EXPECT_TRUE(Eventually([&] { return Get({"/echo", {{"say", ""}}}).ok(); }));
  EXPECT_THAT(Drain(idle), EndsWith("one\r\n0\r\n\r\n"));
}

TEST_F(Http, ABusyApiLeavesTheRoutesAlone) {
  const wire::Socket busy = Send("GET /api/endless HTTP/1.1\r\n\r\n");
  ASSERT_TRUE(Eventually([&] { return running_ == 1; }));
  EXPECT_FAILS(Get({"/api"}), Code::kIo, "409: the server is at its limit of 1 requests");
  EXPECT_EQ(Must(Get({"/echo", {{"say", "here"}}})), "here");
  EXPECT_FAILS(Get({"/apiary"}), Code::kIo, "404");
}

TEST_F(Http, BodiesOfBothFramingsShareAConnection) {
  const std::string large(3 * wire::HttpReader::kBodyPieceBytes, 'x');
  const std::string all = Drain(Send(
      fmt::format("PUT /api HTTP/1.1\r\nContent-Length: 3\r\n\r\none"
                  "POST /api HTTP/1.1\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
                  "2;note=1\r\ntw\r\n{:x}\r\n{}\r\n1\r\no\r\n0\r\nTrailer: 1\r\n\r\n",
                  large.size(), large)));
  EXPECT_TRUE(all.find("Content-Length: 3\r\n\r\noneHTTP/1.1 200 OK") != std::string::npos);
  EXPECT_TRUE(all.ends_with("\r\n\r\ntw" + large + "o"));
}

TEST_F(Http, ABodyThatIsNotWholeFails) {
  constexpr std::string_view kChunked = "Transfer-Encoding: chunked";
  EXPECT_THAT(Put("Content-Length: 1", "!"),
              AllOf(HasSubstr(" 409 "), HasSubstr("full"), testing::Not(HasSubstr("Path:"))));
  EXPECT_THAT(Put(kChunked, "1\r\nxx\r\n0\r\n\r\n"), HasSubstr("malformed HTTP"));
  EXPECT_THAT(Put(kChunked, "1;" + std::string(kMiB, 'x')), HasSubstr("malformed HTTP"));
  EXPECT_THAT(Put("Transfer-Encoding: gzip", "x"), StartsWith("HTTP/1.1 501"));
  EXPECT_THAT(Put("Content-Length: 1\r\nTransfer-Encoding: chunked", "0\r\n\r\n"),
              StartsWith("HTTP/1.1 400"));
  options_.write_timeout = std::chrono::milliseconds(20);
  Restart();
  EXPECT_THAT(Put("Content-Length: 2", "x"), HasSubstr("silent for too long"));
}

TEST_F(Http, AnUnreadBodyIsNeverTakenForARequest) {
  const std::string inner = "GET /echo?say=inner HTTP/1.1\r\n\r\n";
  EXPECT_THAT(
      Drain(Send(fmt::format("PUT /api HTTP/1.1\r\nOrigin: null\r\nContent-Length: {}\r\n\r\n{}",
                             inner.size(), inner))),
      AllOf(HasSubstr("Connection: close"), testing::Not(HasSubstr("inner"))));
}

TEST_F(Http, AHeadersValueStaysOnItsLine) {
  EXPECT_THAT(Raw("/api/%0D%0AX:1"), HasSubstr("\r\nPath: /api/\\x0d\\x0aX:1\r\n"));
}

TEST_F(Http, ABrowserMayOnlyFollowLinksIntoTheApi) {
  for (const char* page : {"Origin: http://localhost", "Sec-Fetch-Site: cross-site",
                           "User-Agent: Mozilla/5.0\r\nAccept-Language: en"}) {
    EXPECT_THAT(Put(page, ""), HasSubstr("a web page may not call /api"));
  }
  EXPECT_THAT(Raw("/api", "Origin: null\r\n"), HasSubstr("a web page may not call /api"));
  EXPECT_THAT(Raw("/api", "Host: other.example\r\n"), HasSubstr("is not a name for that"));
  EXPECT_THAT(Raw("/api", "Sec-Fetch-Site: none\r\n"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(Put("User-Agent: Mozilla/5.0 PowerShell/7.4", ""), StartsWith("HTTP/1.1 200"));
}

TEST_F(Http, ClientsThatStallAreDropped) {
  options_.idle_timeout = std::chrono::milliseconds(20);
  Restart();
  EXPECT_EQ(Drain(Send("GET /echo HT")), "");

  options_.idle_timeout = kHttpPatience;
  options_.write_timeout = std::chrono::milliseconds(50);
  Restart();
  const wire::Socket deaf = Send("GET /endless?loud HTTP/1.1\r\n\r\n");
  ASSERT_TRUE(deaf.WaitReadable(kHttpPatience));
  EXPECT_TRUE(Eventually([&] { return running_ == 0; }));
}

TEST_F(Http, StoppingEndsIdleSilentAndBlockedConnections) {
  options_.idle_timeout = options_.write_timeout = std::chrono::hours(1);
  Restart();
  const wire::Socket idle = Send("GET");
  const wire::Socket silent = Send("GET /endless HTTP/1.1\r\n\r\n");
  const wire::Socket blocked = Send("GET /endless?loud HTTP/1.1\r\n\r\n");
  ASSERT_TRUE(Eventually([&] { return running_ == 2; }));
  server_.reset();
  EXPECT_EQ(running_, 0);
  EXPECT_EQ(Drain(idle), "");
}

}  // namespace
}  // namespace weft
