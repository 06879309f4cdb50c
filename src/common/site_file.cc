#include "common/site_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <filesystem>
#include <pugixml.hpp>

#include "common/address.h"
#include "common/disk.h"
#include "common/host.h"

namespace weft {
namespace {

constexpr int kMaxNesting = 16;

std::string_view LocalName(pugi::xml_node element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

/// A property's field, given as a child or as an attribute. Comments may split its text.
std::string Field(pugi::xml_node property, const char* name) {
  std::string text = property.attribute(name).value();
  for (const pugi::xml_node piece : property.child(name)) text += piece.value();
  absl::StripAsciiWhitespace(&text);
  return text;
}

class SiteFileReader {
 public:
  SiteFileReader(std::string path, std::vector<SiteProperty>& properties)
      : path_(std::move(path)), properties_(properties) {}

  Result<void> Read(int depth) {
    ASSIGN_OR_RETURN(contents_, ReadWholeFile(LocalDisk(), path_));
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(
        contents_.data(), contents_.size(), pugi::parse_default | pugi::parse_doctype);
    wide_ =
        parsed.encoding == pugi::encoding_utf16_le || parsed.encoding == pugi::encoding_utf16_be;
    if (!parsed) return ErrorAt(parsed.offset, parsed.description());
    return ReadChildren(document.root(), depth);
  }

 private:
  Result<void> ReadChildren(pugi::xml_node parent, int depth) {
    for (const pugi::xml_node child : parent) {
      // The parser leaves them as text, which would drop whatever settings they stand for.
      if (child.type() == pugi::node_doctype && absl::StrContains(child.value(), "<!ENTITY")) {
        return ErrorAt(child.offset_debug(), "entities are not supported; use <xi:include> or ${}");
      }
      if (child.type() == pugi::node_element) RETURN_IF_ERROR(ReadElement(child, depth));
    }
    return {};
  }

  Result<void> ReadElement(pugi::xml_node element, int depth) {
    if (depth > kMaxNesting) {
      return ErrorAt(element.offset_debug(), fmt::format("nested over {} deep", kMaxNesting));
    }
    const std::string_view name = LocalName(element);
    if (name == "property") return ReadProperty(element);
    if (name == "configuration") return ReadChildren(element, depth + 1);
    if (name == "include") return ReadInclude(element, depth + 1);
    if (name == "description") return {};
    // Passing over it could leave a data directory at its default.
    return ErrorAt(element.offset_debug(),
                   fmt::format("<{}> stands where <configuration> or <property> belongs", name));
  }

  Result<void> ReadProperty(pugi::xml_node element) {
    SiteProperty property{.name = Field(element, "name"),
                          .value = Field(element, "value"),
                          .is_final = absl::EqualsIgnoreCase(Field(element, "final"), "true")};
    for (const pugi::xml_node child : element) {
      const std::string field = absl::AsciiStrToLower(child.name());
      if (field != "name" && field != "value" && field != "property") continue;
      if (field == "property" || child != element.child(field.c_str())) {
        return ErrorAt(child.offset_debug(),
                       fmt::format("unexpected <{}>: a <property> has one <name> and one <value>",
                                   child.name()));
      }
    }
    if (!property.name.empty()) {
      properties_.push_back(std::move(property));
    } else if (!property.value.empty()) {
      return ErrorAt(element.offset_debug(), "a <property> has no <name>");
    }
    return {};
  }

  Result<void> ReadInclude(pugi::xml_node element, int depth) {
    const std::string target = std::filesystem::path(path_).parent_path() /
                               Uri::Parse(element.attribute("href").value()).path;
    const pugi::xml_node fallback =
        element.find_child([](pugi::xml_node child) { return LocalName(child) == "fallback"; });
    ASSIGN_OR_RETURN(const bool exists, LocalDisk().Exists(target));
    if (exists) return SiteFileReader(target, properties_).Read(depth);
    if (!fallback.empty()) return ReadChildren(fallback, depth);
    return ErrorAt(element.offset_debug(), fmt::format("the included {} does not exist", target));
  }

  Error ErrorAt(std::ptrdiff_t offset, std::string_view cause) const {
    const std::string_view before = std::string_view(contents_).substr(0, offset * (wide_ ? 2 : 1));
    const auto line = 1 + std::ranges::count(before, '\n');
    return Fail(Code::kInvalidArgument, "{}, line {}: {}", path_, line, cause);
  }

  const std::string path_;
  std::vector<SiteProperty>& properties_;
  std::string contents_;
  bool wide_ = false;  // The parser's offsets then count pairs of bytes.
};

}  // namespace

Result<std::vector<SiteProperty>> ReadSiteFile(const std::string& path) {
  std::vector<SiteProperty> properties;
  RETURN_IF_ERROR(SiteFileReader(path, properties).Read(0));
  return properties;
}

std::vector<std::string> SiteFilesIn(const std::string& directory) {
  std::vector<std::string> paths = {directory + "/core-site.xml", directory + "/hdfs-site.xml"};
  // A dangling link is a file that cannot be read, not one left out.
  std::erase_if(paths, [](const std::string& path) {
    std::error_code unknown;
    return std::filesystem::symlink_status(path, unknown).type() ==
           std::filesystem::file_type::not_found;
  });
  return paths;
}

std::optional<std::string> SiteDirectoryFromEnvironment() {
  if (auto directory = EnvironmentVariable("HADOOP_CONF_DIR")) return directory;
  if (const auto home = EnvironmentVariable("HADOOP_HOME")) return *home + "/etc/hadoop";
  return std::nullopt;
}

}  // namespace weft
