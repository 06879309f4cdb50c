#include "datanode/store/errand.h"

#include "common/thread_pool.h"

namespace weft::datanode {

void RunUnjoined(const std::function<void()>& work) {
  constexpr std::size_t kMaxErrands = 4096;
  static auto* const threads = new ThreadPool("disk-errand", kMaxErrands, 0);
  if (!threads->TrySubmit(work)) work();
}

}  // namespace weft::datanode
