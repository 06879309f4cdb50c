#pragma once

#include <cstddef>
#include <functional>

namespace weft {

/// Calls `visit` with each number below `count`, in order and up to `at_once` at a time.
void SideBySide(std::size_t count, const std::function<void(std::size_t)>& visit,
                std::size_t at_once = 64);

}  // namespace weft
