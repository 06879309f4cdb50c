#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "namenode/namespace/sequencer.h"

namespace weft::namenode {

/// Which of several NameNodes answer a read.
enum class ServedBy : std::uint8_t {
  kActive,
  /// Also an observer, once it has every edit that the client has seen.
  kCaughtUpObserver,
  kAny,
};

struct ReadTerms {
  ServedBy by = ServedBy::kActive;
  /// The client's state id: the last edit that it may have seen.
  std::optional<TxId> seen;
};

/// Gives each read a view of the committed state, if and when this NameNode may. Thread-safe.
class Readers {
 public:
  /// All must outlive it.
  Readers(const Store& store, const Services& services, Standing& standing,
          const Sequencer& sequencer)
      : store_(store), services_(services), standing_(standing), sequencer_(sequencer) {}

  /// Calls `read`, on this thread unless it has to wait, or else `refuse`.
  void Read(Caller caller, std::function<void(View&)> read,
            std::function<void(const Error&)> refuse, const ReadTerms& terms);

 private:
  struct Reader {
    Caller caller;
    std::function<void(View&)> read;
    std::function<void(const Error&)> refuse;
    ReadTerms terms;
    Instant arrived;
    Inquiry::Question question = 0;
  };

  bool Lags(const ReadTerms& terms) const;
  bool ServesWithoutLease(const ReadTerms& terms, TxId applied) const;
  bool TryRead(const Caller& caller, const std::function<void(View&)>& read,
               const ReadTerms& terms) const;
  void ReadOrWait(const std::shared_ptr<Reader>& reader);
  Obstacle ObstacleToCatchingUp(TxId seen) const;

  const Store& store_;
  const Services& services_;
  Standing& standing_;
  const Sequencer& sequencer_;
};

}  // namespace weft::namenode
