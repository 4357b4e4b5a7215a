// What the build makes of web/. cmake/Page.cmake generates the definitions.
#pragma once

#include <string_view>

namespace tare {

extern const std::string_view page_script;
extern const std::string_view page_style;
/// The licence of the third-party code in the script, which must travel with it.
extern const std::string_view page_notice;

} // namespace tare
