#include "namenode/fsck/totals.h"

// Scripts parse these lines, tabs included.
namespace weft::namenode::fsck {
namespace {

constexpr std::string_view kAlarmRule = "  ********************************";

float Ratio(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<float>(part) / static_cast<float>(whole);
}

std::string WithShare(std::uint64_t part, std::uint64_t whole) {
  if (whole == 0) return std::to_string(part);
  return fmt::format("{} ({} %)", part, FloatText(Ratio(part * 100, whole)));
}

void PrintSizes(Output& out, const Totals& totals, std::string_view unit) {
  out.Print(" Total size:\t{} B", totals.checked.bytes);
  if (totals.open.bytes > 0) out.Print(" (Total open files size: {} B)", totals.open.bytes);
  out.Print("\n Total files:\t{}", totals.files);
  if (totals.open_files > 0) out.Print(" (Files currently being written: {})", totals.open_files);
  out.Print("\n Total {}s (validated):\t{}", unit, totals.checked.blocks);
  if (totals.checked.blocks > 0) {
    out.Print(" (avg. {} size {} B)", unit, totals.checked.bytes / totals.checked.blocks);
  }
  if (totals.open.blocks > 0) {
    out.Print(" (Total open file {}s (not validated): {})", unit, totals.open.blocks);
  }
  out.Print("\n");
}

void PrintAlarms(Output& out, const Totals& totals, bool striped, const Settings& settings) {
  if (totals.corrupt_files == 0 && totals.below_minimum == 0) return;
  const std::string_view units = striped ? "BLOCK GROUPS" : "BLOCKS";
  out.Print("{}\n", kAlarmRule);
  if (totals.below_minimum > 0) {
    out.Print("  {} {}:\t{}\n", striped ? "UNRECOVERABLE" : "UNDER MIN REPL'D", units,
              WithShare(totals.below_minimum, totals.checked.blocks));
    if (!striped) out.Print("  MINIMAL BLOCK REPLICATION:\t{}\n", settings.min_replication);
  }
  if (totals.corrupt_files > 0) out.Print("  CORRUPT FILES:\t{}\n", totals.corrupt_files);
  if (totals.missing.bytes > 0) {
    out.Print("  MISSING {}:\t{}\n  MISSING SIZE:\t\t{} B\n", units, totals.missing.blocks,
              totals.missing.bytes);
  }
  if (totals.corrupt.blocks > 0) {
    out.Print("  CORRUPT {}: \t{}\n  CORRUPT SIZE:\t\t{} B\n", units, totals.corrupt.blocks,
              totals.corrupt.bytes);
  }
  out.Print("{}\n", kAlarmRule);
}

}  // namespace

void PrintTotals(Output& out, const Totals& totals, bool striped, const Settings& settings) {
  const std::string_view unit = striped ? "block group" : "block";
  const std::string_view stored = striped ? "erasure-coded" : "replicated";
  const std::uint64_t blocks = totals.checked.blocks;
  out.Print("\n{}:\n", striped ? "Erasure Coded Block Groups" : "Replicated Blocks");
  PrintSizes(out, totals, unit);
  PrintAlarms(out, totals, striped, settings);

  out.Print(" Minimally {} {}s:\t{}\n", stored, unit, WithShare(totals.at_minimum, blocks));
  out.Print(" Over-{} {}s:\t{}\n", stored, unit, WithShare(totals.over_replicated, blocks));
  out.Print(" Under-{} {}s:\t{}\n", stored, unit, WithShare(totals.under_replicated, blocks));
  out.Print(" {}\t{}\n",
            striped ? "Unsatisfactory placement block groups:" : "Mis-replicated blocks:\t",
            WithShare(totals.badly_placed, blocks));
  if (!striped) {
    out.Print(" Default replication factor:\t{}\n", settings.server_defaults.replication());
  }
  out.Print(" Average block {}:\t{}\n", striped ? "group size" : "replication",
            FloatText(Ratio(totals.replicas, blocks)));
  out.Print(" Missing {}s:\t\t{}\n", unit, totals.missing.blocks);
  out.Print(" Corrupt {}s:\t\t{}\n", unit, totals.corrupt.blocks);
  out.Print(" Missing {}\t{}\n", striped ? "internal blocks:" : "replicas:\t",
            WithShare(totals.missing_replicas, totals.replicas > 0 ? totals.expected_replicas : 0));

  const std::string_view pieces = striped ? " internal blocks" : "Replicas";
  const auto print_if_any = [&out](std::string_view state, std::string_view of, std::uint64_t n) {
    if (n > 0) out.Print(" {}{}:\t{}\n", state, of, n);
  };
  print_if_any("Decommissioned", pieces, totals.decommissioned);
  print_if_any("Decommissioning", pieces, totals.decommissioning);
  print_if_any("EnteringMaintenance", "Replicas", totals.entering_maintenance);
  print_if_any("InMaintenance", "Replicas", totals.in_maintenance);
  out.Print(" Blocks queued for replication:\t{}\n", totals.queued);
}

}  // namespace weft::namenode::fsck
