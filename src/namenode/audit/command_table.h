#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "namenode/audit/audited_call.h"

namespace weft::namenode {

/// Has a protocol's methods audited, each under its own terms.
class CommandTable {
 public:
  using Shown = AuditTerms::Shown;
  using IfFalse = AuditTerms::IfFalse;
  CommandTable(const Auditor& auditor, const Services& services, wire::IpcProtocol& protocol)
      : auditor_(auditor), services_(services), protocol_(protocol) {}

  /// `terms_of(Request&)` returns the AuditTerms.
  template <typename Request, typename TermsOf>
  void Add(std::string_view method, TermsOf terms_of) {
    AddRaw(method, [terms_of](std::string_view bytes) -> std::optional<AuditTerms> {
      Request request;
      if (!wire::TakeDelimited(bytes, request)) return std::nullopt;
      return terms_of(request);
    });
  }

  /// For a request with a `src`.
  template <typename Request = hadoop::PathRequest>
  void AddOnPath(std::string_view method, const char* command, Shown shown = Shown::kNothing,
                 IfFalse if_false = IfFalse::kAllowed) {
    Add<Request>(method, [=](const Request& request) {
      return AuditTerms{{.command = command, .source = request.src()}, shown, if_false};
    });
  }

  void AddWithoutPath(std::string_view method, const char* command) {
    AddRaw(method,
           [command](std::string_view /*bytes*/) { return AuditTerms{{.command = command}}; });
  }

 private:
  using RawHandler = wire::IpcProtocol::RawHandler;

  void AddRaw(std::string_view method,
              const std::function<std::optional<AuditTerms>(std::string_view)>& terms_of) {
    protocol_.Wrap(method, [&](RawHandler serve) -> RawHandler {
      return [&auditor = auditor_, &services = services_, terms_of, serve = std::move(serve)](
                 std::string_view bytes, std::shared_ptr<wire::IpcCall> call) {
        // A request that cannot be read is refused, and does nothing.
        if (std::optional<AuditTerms> terms = terms_of(bytes)) {
          call =
              std::make_shared<AuditedCall>(std::move(call), *std::move(terms), auditor, services);
        }
        serve(bytes, std::move(call));
      };
    });
  }

  const Auditor& auditor_;
  const Services& services_;
  wire::IpcProtocol& protocol_;
};

// Each is in the file of its name.
void AuditAttributes(CommandTable& table);
void AuditSnapshotsAndQuotas(CommandTable& table);

}  // namespace weft::namenode
