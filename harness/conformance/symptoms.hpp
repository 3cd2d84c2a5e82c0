// Names what is wrong with one reply, given the model of the implementation.
#pragma once

#include "harness/contestants/contestant.hpp"
#include "harness/diagnosis/model.hpp"

namespace nms::harness {

inline constexpr const char* kUnnamedFault = "unnamed fault";
inline constexpr const char* kLooseTies = "unspecified tie order";
inline constexpr const char* kOwnRounding = "rounding at the threshold";
inline constexpr const char* kRace = "race";
inline constexpr const char* kWrongScores = "wrong scores";
inline constexpr const char* kImpreciseScores = "imprecise scores";

// Failures with the same symptom are reported as one finding.
struct Symptom {
  std::string name;
  std::string detail;

  bool operator==(const Symptom&) const = default;
};

inline const Symptom kRaceSymptom{kRace, "the same input gets different answers"};
inline const Symptom kUnnamedSymptom{kUnnamedFault, "no known one accounts for these answers"};
inline const Symptom kRoundingSymptom{kOwnRounding, "its arithmetic rounds in a way of its own"};
inline const Symptom kLooseTiesSymptom{
    kLooseTies, "equal scores rank in no fixed order; the cause may be an unstable sort"};

// Empty for a right answer.
std::vector<Symptom> symptoms_of(const Model& model, const TestCase& test_case, const Reply& reply);

// Whether the symptom describes a wrong answer without naming a cause.
bool is_unexplained(const Symptom& symptom, const Rule& rule);

// The same rows with each tied score lowered by the least that sets it apart. Nothing if none tie.
std::optional<TestCase> without_ties(TestCase test_case);

}  // namespace nms::harness
