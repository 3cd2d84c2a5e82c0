// Runs a contestant in forked processes, so that this one survives its crashes and hangs.
#pragma once

#include <functional>

#include "harness/contestants/contestant.hpp"

namespace nms::harness {

using LoadContestant = std::function<std::shared_ptr<Contestant>()>;

// `load` runs in the child. CUDA breaks on fork, so the caller must not have used it.
std::shared_ptr<Contestant> isolated_contestant(LoadContestant load);

}  // namespace nms::harness
