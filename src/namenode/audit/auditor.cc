#include "namenode/audit/auditor.h"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "common/result.h"
#include "common/text.h"
#include "daemon/json_text.h"

namespace weft::namenode {
namespace {

// As in a Java string literal, which is how Hadoop keeps a path to its field and line.
std::string JavaEscaped(const std::optional<std::string>& text) {
  constexpr std::string_view kSpecial = "\"\\\b\t\n\f\r";
  constexpr std::string_view kLetters = "\"\\btnfr";
  if (!text) return "null";
  const auto is_plain = [](unsigned unit) {
    return unit >= ' ' && unit < 0x80 && unit != '"' && unit != '\\';
  };
  if (std::ranges::all_of(*text, [&](unsigned char byte) { return is_plain(byte); })) return *text;
  std::string escaped;
  for (const char16_t unit : boost::locale::conv::utf_to_utf<char16_t>(WellFormedUtf8(*text))) {
    const auto* const special = std::ranges::find(kSpecial, unit);
    if (is_plain(unit)) {
      escaped += static_cast<char>(unit);
    } else if (special != kSpecial.end()) {
      escaped += {'\\', kLetters[special - kSpecial.begin()]};
    } else {
      escaped += fmt::format("\\u{:04X}", static_cast<unsigned>(unit));
    }
  }
  return escaped;
}

std::string UgiField(const AuditEvent& event) {
  if (event.real_user.empty()) return Printable(event.user) + " (auth:SIMPLE)";
  return fmt::format("{} (auth:PROXY) via {} (auth:SIMPLE)", Printable(event.user),
                     Printable(event.real_user));
}

}  // namespace

Result<Auditor> Auditor::From(const Config& config, AuditTrail trail) {
  Auditor auditor;
  if (!trail.debug) {
    auditor.skipped_commands_ = config.GetList("dfs.namenode.audit.log.debug.cmdlist");
  }
  auditor.trail_ = std::move(trail);
  ASSIGN_OR_RETURN(auditor.wants_contexts_, config.GetBool("hadoop.caller.context.enabled", false));
  ASSIGN_OR_RETURN(auditor.max_context_bytes_,
                   config.GetInt("hadoop.caller.context.max.size", 128, 0, INT32_MAX));
  ASSIGN_OR_RETURN(auditor.max_signature_bytes_,
                   config.GetInt("hadoop.caller.context.signature.max.size", 40, 0, INT32_MAX));
  return auditor;
}

std::string Auditor::ContextField(const wire::CallerContext& context) const {
  if (context.text.empty()) return "";
  std::string field = "\tcallerContext=" + JavaEscaped(context.text).substr(0, max_context_bytes_);
  if (!context.signature.empty() && context.signature.size() <= max_signature_bytes_) {
    field += ':' + JavaEscaped(context.signature);
  }
  return field;
}

void Auditor::Record(const AuditEvent& event) const {
  if (!on() || std::ranges::count(skipped_commands_, event.command) > 0) return;
  // Hadoop escapes no names of users and groups, so one of them could forge a field or a line.
  trail_.write(fmt::format(
      "allowed={}\tugi={}\tip=/{}\tcmd={}\tsrc={}\tdst={}\tperm={}\tproto={}{}", event.allowed,
      UgiField(event), event.ip, event.command, JavaEscaped(event.source),
      JavaEscaped(event.destination), event.permissions ? Printable(*event.permissions) : "null",
      event.protocol, ContextField(event.context)));
}

}  // namespace weft::namenode
