#include "datanode/worker/examine.h"

#include <algorithm>

#include "client/read/survey.h"

namespace weft::datanode {
namespace {

Result<client::Survey> SurveySources(const Workshop& shop, const Subject& subject,
                                     const Places& sources, const std::stop_token& stop) {
  hadoop::LocatedBlock located;
  *located.mutable_b() = subject.block();
  for (const proto::PiecePlace& place : sources) {
    *located.add_locs() = NodeAt(place);
    located.mutable_block_indices()->push_back(static_cast<char>(place.index()));
  }
  ASSIGN_OR_RETURN(
      const RepairMemory::Lanes lanes,
      shop.memory.Take(sources.size() + subject.policy().parity_units + 1, subject.PieceBytes(0)));
  Throttle& throttle = subject.striped() ? shop.limits.rebuild_reads : shop.limits.copies;
  const client::SurveyOptions options{
      .lane_bytes = lanes.lane_bytes, .stop = stop, .on_progress = [&](std::size_t bytes) {
        shop.right_of_way.Yield();
        return throttle.Pass(bytes, stop);
      }};
  return subject.striped() ? client::SurveyGroup(shop.peers, located, subject.policy(), options)
                           : client::SurveyReplicas(shop.peers, located, options);
}

// Of the sources that the survey encoded.
bool DataMatchesRecords(const Subject& subject, const Places& sources,
                        const client::Survey& survey) {
  for (int index = 0; subject.IsData(index) && subject.PieceBytes(index) > 0; ++index) {
    const auto first = std::ranges::find(sources, index, IndexOf);
    if (first == sources.end()) return false;
    const Result<std::uint32_t>& crc = survey.crcs[first - sources.begin()];
    if (!crc || subject.RecordedCrc(index) != *crc) return false;
  }
  return true;
}

}  // namespace

Result<PieceCrcs> Examine(const Workshop& shop, const Subject& subject, const Places& sources,
                          Culprits& culprits, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(client::Survey survey, SurveySources(shop, subject, sources, stop));
  if (!DataMatchesRecords(subject, sources, survey)) survey.parity.clear();
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Result<std::uint32_t>& crc = survey.crcs[i];
    const int index = IndexOf(sources[i]);
    const bool encoded = survey.parity.contains(index);
    const auto expected = encoded ? survey.parity.at(index) : subject.RecordedCrc(index);
    if (!crc) {
      culprits.Add(subject, sources[i], crc.error());
    } else if (expected && *expected != *crc) {
      culprits.Add(subject, sources[i],
                   Fail(Code::kChecksum, "its CRC is {:08x}, but {} {:08x}", *crc,
                        encoded ? "the data gives" : "the record says", *expected));
    }
  }
  return survey.parity;
}

Result<void> VerifyGroup(const Workshop& shop, const std::string& pool,
                         const proto::VerifyGroupTask& task, const std::stop_token& stop,
                         proto::TaskResult& result) {
  ASSIGN_OR_RETURN(const Subject subject, Subject::From(pool, task.block()));
  ASSIGN_OR_RETURN(const Places sources, subject.Checked(task.sources()));
  Culprits culprits;
  ASSIGN_OR_RETURN(const PieceCrcs parity, Examine(shop, subject, sources, culprits, stop));
  for (const auto& [index, crc] : parity) (*result.mutable_crcs())[index] = crc;
  culprits.CopyTo(result);
  return {};
}

}  // namespace weft::datanode
