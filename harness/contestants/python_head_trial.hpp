// A Python implementation in one contest on a head.
#pragma once

#include "harness/contestants/library.hpp"

namespace nms::harness {

// `peer` receives the way, and how the answer differs. It and the other arguments must outlive the
// trial. Throws Skipped or NoReply.
Trial python_head_trial(Library& library, const HeadProblem& problem, reports::Peer& peer);

}  // namespace nms::harness
