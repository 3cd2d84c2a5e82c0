// Finds a box set by the name that a user types. docs/data.md lists the forms.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "datasets/box_set.hpp"
#include "datasets/formats/recorded_settings.hpp"
#include "datasets/read_options.hpp"

namespace nms::datasets {

// The recorded sets, then each default generator at its default size.
std::vector<std::string> default_names();

// The recorded sets and every generator.
std::vector<std::string> built_in_names();

// Whether it is one of those, with any parameters.
bool is_built_in(const std::string& name);

// A recorded set, a generator as NAME[:N[:CLASSES]], or else a file, a folder or "-". Rows with NaN
// or infinite values are returned as they are. Throws std::invalid_argument, naming the set and the
// cause. With `options.rotated`, throws NoAngles for a set that has rows but no angles.
// Without a precision, a file is float32 unless that would spoil it. The other sets are float32,
// and are widened on request.
AnyLoaded load_any(const std::string& name, std::uint64_t seed, const ReadOptions& options,
                   std::optional<Precision> precision);

// The same in float32.
inline Loaded load(const std::string& name, std::uint64_t seed = 0,
                   const ReadOptions& options = {}) {
  return std::get<Loaded>(load_any(name, seed, options, Precision::f32));
}

// Empty for all but a file that has some. load_any() does not apply them.
RecordedSettings recorded_settings(const std::string& name);

// The name of that generator at another size, with the same classes. Nothing for any other name.
std::optional<std::string> at_size(const std::string& name, std::int32_t size);

}  // namespace nms::datasets
