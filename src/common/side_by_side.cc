#include "common/side_by_side.h"

#include "common/thread_pool.h"

namespace weft {

void SideBySide(std::size_t count, const std::function<void(std::size_t)>& visit,
                std::size_t at_once) {
  ThreadPool callers("caller", at_once, count);
  for (std::size_t i = 0; i < count; ++i) {
    if (!callers.TrySubmit([&visit, i] { visit(i); })) visit(i);
  }
}

}  // namespace weft
