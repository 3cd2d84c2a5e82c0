// An external program, which is started for each call.
#pragma once

#include "harness/contestants/answer_forms.hpp"
#include "harness/contestants/contestant.hpp"

namespace nms::harness {

// A program and its arguments, quoted as for a shell but run without one. {input} becomes a CSV
// file and {iou} the threshold. Without `form`, its first answer tells what it prints. Throws
// std::invalid_argument if the command is malformed; ask() throws it if it cannot start.
std::shared_ptr<Contestant> command_contestant(const std::string& command,
                                               std::optional<AnswerForm> form = std::nullopt);

}  // namespace nms::harness
