# A script that turns the bundle in ${folder}, and the file ${licence}, into C++ string constants.
file(READ "${folder}/script.js" script)
file(READ "${folder}/style.css" style)
file(READ "${licence}" notice)
file(WRITE "${folder}/assets.cpp" "#include \"report/html/assets.h\"

const std::string_view tare::page_script = R\"embedded(${script})embedded\";
const std::string_view tare::page_style = R\"embedded(${style})embedded\";
const std::string_view tare::page_notice = R\"embedded(This page includes d3-hierarchy.

${notice})embedded\";
")
