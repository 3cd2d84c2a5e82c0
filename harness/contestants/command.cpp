#include "harness/contestants/command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <memory>
#include <utility>

#include "datasets/input_error.hpp"
#include "harness/contestants/child.hpp"
#include "harness/running/temporary_folder.hpp"

namespace nms::harness {
namespace {

using datasets::refuse;
using Words = std::vector<std::string>;

constexpr std::string_view kCannotStart = "nms-bench cannot start it: ";

// Splits at white space. Quotes and backslashes act as in a shell, but nothing is expanded.
Words split_words(std::string_view command) {
  Words words;
  bool is_between = true;
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char letter = command[i];
    if (quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n')) {
      is_between = true;
      continue;
    }
    if (std::exchange(is_between, false)) words.emplace_back();
    const bool escapes = letter == '\\' && i + 1 < command.size() && quote != '\'' &&
                         (quote == 0 || command[i + 1] == '"' || command[i + 1] == '\\');
    if (escapes) {
      words.back() += command[++i];
    } else if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) refuse("--command: a {} is never closed", quote);
  return words;
}

// Replaces {input} and {iou} in one pass, since the file's path could contain a placeholder too.
std::string fill_placeholders(std::string_view word, const std::string& input,
                              const std::string& iou) {
  std::string text;
  while (!word.empty()) {
    const bool is_input = word.starts_with("{input}");
    const bool is_placeholder = is_input || word.starts_with("{iou}");
    text += is_placeholder ? (is_input ? input : iou) : std::string(1, word[0]);
    word.remove_prefix(is_placeholder ? word.find('}') + 1 : 1);
  }
  return text;
}

[[noreturn]] void exec_command(Words words, int output) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  dup2(output, STDOUT_FILENO);
  execvp(arguments[0], arguments.data());
  fmt::print(stderr, "{}{}", kCannotStart, std::strerror(errno));
  _exit(1);
}

class Command final : public Contestant {
 public:
  Command(const std::string& command, std::optional<AnswerForm> form)
      : Contestant({command, Kind::program}), words_(split_words(command)), form_(form) {}

  Reply ask(const TestCase& test_case, double seconds) override {
    const std::string input = write_input(test_case);
    Words words;
    for (const std::string& word : words_) {
      words.push_back(fill_placeholders(word, input, fmt::to_string(test_case.rule.iou_threshold)));
    }
    Child child([&](int /*requests*/, int replies) { exec_command(words, replies); });
    std::string output;
    const std::size_t most = (1 << 20) + std::size_t{256} * test_case.set.size();
    const Child::End end = child.exchange(
        "", output, [&] { return output.size() > most; }, seconds);
    if (end == Child::End::replied) return {Reply::Kind::garbled, {}, "printed without end"};
    if (child.printed().starts_with(kCannotStart)) {
      refuse("--command: cannot start {}: {}", words[0],
             child.printed().substr(kCannotStart.size()));
    }
    if (!child.has_exited_with(0)) return child.failure_reply(end, seconds);
    try {
      return {.answer = printed_answer(output, test_case, form_)};
    } catch (const std::invalid_argument& error) {
      return {Reply::Kind::garbled, {}, fmt::format("printed no list of rows: {}", error.what())};
    }
  }

 private:
  // An empty set does not say which columns it has, so it reuses the previous header.
  std::string write_input(const TestCase& test_case) {
    const std::string text = csv_of(test_case);
    if (test_case.set.size() > 0 || header_.empty()) header_ = text.substr(0, text.find('\n') + 1);
    const std::filesystem::path path = folder_ / "input.csv";
    if (!(std::ofstream(path) << (test_case.set.size() > 0 ? text : header_)).flush()) {
      throw std::runtime_error("cannot write " + path.string());
    }
    return path;
  }

  Words words_;
  std::optional<AnswerForm> form_;
  TemporaryFolder folder_;
  std::string header_;
};

}  // namespace

std::shared_ptr<Contestant> command_contestant(const std::string& command,
                                               std::optional<AnswerForm> form) {
  if (command.find("{input}") == std::string::npos) {
    refuse("--command needs {{input}} where the CSV file goes, as in './nms {{input}} {{iou}}'");
  }
  return std::make_shared<Command>(command, form);
}

}  // namespace nms::harness
