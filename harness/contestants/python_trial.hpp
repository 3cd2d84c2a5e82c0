// A Python implementation in one contest: finds its fastest way, then has it timed and judged.
#pragma once

#include "harness/contestants/library.hpp"

namespace nms::harness {

// `peer` receives the way, the ways tried, and how the answer differs. It and the other arguments
// must outlive the trial. Throws Skipped, or NoReply if no way works.
Trial python_trial(Library& library, const std::string& name, const AnyProblem& problem,
                   reports::Peer& peer);

}  // namespace nms::harness
