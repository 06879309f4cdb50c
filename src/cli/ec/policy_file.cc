#include "cli/ec/policy_file.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <pugixml.hpp>

#include "common/bytes.h"
#include "common/text.h"
#include "ec/policy.h"

namespace weft::cli {
namespace {

constexpr int kPolicyFileVersion = 1;

using Fields = std::map<std::string, std::string>;
using Schemas = std::map<std::string, EcPolicy>;

std::string TrimmedValue(const std::string& text) {
  return std::string(absl::StripAsciiWhitespace(text));
}

// The text of each child element. A comment may split it.
Result<Fields> ReadFields(pugi::xml_node parent) {
  Fields fields;
  for (const pugi::xml_node child : parent.children()) {
    if (child.type() != pugi::node_element) continue;
    std::string text;
    for (const pugi::xml_node part : child.children()) text += part.value();
    if (!fields.emplace(child.name(), TrimmedValue(text)).second) {
      return Fail(Code::kInvalidArgument, "<{}> appears twice", child.name());
    }
  }
  return fields;
}

Result<std::string> TakeText(Fields& fields, const std::string& name) {
  const auto field = fields.extract(name);
  if (field.empty() || field.mapped().empty()) {
    return Fail(Code::kInvalidArgument, "<{}> is missing or empty", name);
  }
  return field.mapped();
}

Result<int> TakeCount(Fields& fields, const std::string& name) {
  ASSIGN_OR_RETURN(const std::string text, TakeText(fields, name));
  const std::optional<int> count = ParseInteger<int>(text);
  if (!count || *count <= 0) {
    return Fail(Code::kInvalidArgument, "<{}> is \"{}\", not a positive whole number", name, text);
  }
  return *count;
}

Result<std::vector<pugi::xml_node>> ReadSection(pugi::xml_node root, const char* section,
                                                std::string_view element) {
  if (!root.child(section)) return Fail(Code::kInvalidArgument, "<{}> is missing", section);
  std::vector<pugi::xml_node> nodes;
  for (const pugi::xml_node node : root.child(section).children()) {
    if (node.type() != pugi::node_element) continue;
    if (node.name() != element) {
      return Fail(Code::kInvalidArgument, "<{}> holds <{}>, where only <{}> belongs", section,
                  node.name(), element);
    }
    nodes.push_back(node);
  }
  return nodes;
}

Result<EcPolicy> ReadSchema(pugi::xml_node node) {
  ASSIGN_OR_RETURN(Fields fields, ReadFields(node));
  EcPolicy schema;
  ASSIGN_OR_RETURN(schema.codec, TakeText(fields, "codec"));
  absl::AsciiStrToLower(&schema.codec);
  // Hadoop takes either name.
  ASSIGN_OR_RETURN(schema.data_units,
                   TakeCount(fields, fields.contains("numDataUnits") ? "numDataUnits" : "k"));
  ASSIGN_OR_RETURN(schema.parity_units,
                   TakeCount(fields, fields.contains("numParityUnits") ? "numParityUnits" : "m"));
  schema.extra_options = std::move(fields);
  return schema;
}

Result<Schemas> ReadSchemas(pugi::xml_node root) {
  ASSIGN_OR_RETURN(const auto nodes, ReadSection(root, "schemas", "schema"));
  Schemas schemas;
  for (const pugi::xml_node node : nodes) {
    const std::string id = TrimmedValue(node.attribute("id").value());
    if (id.empty()) return Fail(Code::kInvalidArgument, "a <schema> has no id");
    const Result<EcPolicy> schema = ReadSchema(node);
    if (!schema) return schema.error().While("schema " + id);
    if (!schemas.emplace(id, *schema).second) {
      return Fail(Code::kInvalidArgument, "two schemas have the id {}", id);
    }
  }
  return schemas;
}

Result<EcPolicy> ReadPolicy(pugi::xml_node node, const Schemas& schemas) {
  ASSIGN_OR_RETURN(Fields fields, ReadFields(node));
  ASSIGN_OR_RETURN(const std::string id, TakeText(fields, "schema"));
  const auto schema = schemas.find(id);
  if (schema == schemas.end()) return Fail(Code::kInvalidArgument, "no schema has the id {}", id);
  EcPolicy policy = schema->second;
  ASSIGN_OR_RETURN(policy.cell_bytes, TakeCount(fields, "cellsize"));
  if (policy.cell_bytes % kKiB != 0) {
    return Fail(Code::kInvalidArgument, "<cellsize> is {} bytes, not a multiple of 1024",
                policy.cell_bytes);
  }
  policy.name = ec::PolicyName(policy);
  return policy;
}

Result<void> CheckLayout(pugi::xml_node root) {
  if (std::string_view(root.name()) != "configuration" || !root.next_sibling().empty()) {
    return Fail(Code::kInvalidArgument, "the top level must be one <configuration>");
  }
  ASSIGN_OR_RETURN(Fields sections, ReadFields(root));
  ASSIGN_OR_RETURN(const int version, TakeCount(sections, "layoutversion"));
  if (version != kPolicyFileVersion) {
    return Fail(Code::kInvalidArgument, "<layoutversion> is {}, and only {} is known", version,
                kPolicyFileVersion);
  }
  return {};
}

Result<std::vector<EcPolicy>> ReadPolicies(const std::string& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    return Fail(Code::kInvalidArgument, "Is a directory");
  }
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_file(path.c_str());
  if (parsed.status == pugi::status_file_not_found) return SystemError(errno, "cannot open it");
  if (!parsed) {
    return Fail(Code::kInvalidArgument, "not well-formed XML at byte {}: {}", parsed.offset,
                parsed.description());
  }
  const pugi::xml_node root = document.document_element();
  RETURN_IF_ERROR(CheckLayout(root));
  ASSIGN_OR_RETURN(const Schemas schemas, ReadSchemas(root));
  ASSIGN_OR_RETURN(const auto nodes, ReadSection(root, "policies", "policy"));
  std::vector<EcPolicy> policies;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Result<EcPolicy> policy = ReadPolicy(nodes[i], schemas);
    if (!policy) return policy.error().While(fmt::format("policy {}", i + 1));
    if (std::ranges::count(policies, *policy) == 0) policies.push_back(*policy);
  }
  return policies;
}

}  // namespace

Result<std::vector<EcPolicy>> LoadPolicyFile(const std::string& path) {
  Result<std::vector<EcPolicy>> policies = ReadPolicies(path);
  if (!policies) return policies.error().While(path);
  return policies;
}

}  // namespace weft::cli
