#pragma once

#include "reports/render.hpp"
#include "reports/setting_sweep.hpp"

namespace nms::reports {

// AP against the setting. Rules take different parameters, so each is drawn along the one of which
// it has the most values, in panels that share the AP axis.
View setting_chart(const SettingSweep& sweep);

}  // namespace nms::reports
