# Bundles web/ and d3-hierarchy into the C++ source ${page_assets}. esbuild needs no Node.js.
find_program(ESBUILD esbuild REQUIRED)
find_path(D3_HIERARCHY src/treemap/squarify.js PATHS /usr/share/nodejs/d3-hierarchy REQUIRED)
find_file(D3_HIERARCHY_LICENCE NAMES LICENSE copyright
  PATHS "${D3_HIERARCHY}" /usr/share/doc/node-d3-hierarchy NO_DEFAULT_PATH REQUIRED)

set(page_folder "${PROJECT_BINARY_DIR}/page")
set(page_assets "${page_folder}/assets.cpp")
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS web/src/*.js web/style/*.css)
add_custom_command(OUTPUT "${page_assets}"
  COMMAND "${ESBUILD}" script=web/src/main.js style=web/style/main.css "--outdir=${page_folder}"
    --bundle --minify --target=es2022 --log-level=warning
    "--alias:d3-hierarchy=${D3_HIERARCHY}/src/index.js"
  COMMAND "${CMAKE_COMMAND}" "-Dfolder=${page_folder}" "-Dlicence=${D3_HIERARCHY_LICENCE}"
    -P cmake/EmbedPage.cmake
  DEPENDS ${page_sources} cmake/EmbedPage.cmake "${D3_HIERARCHY}/src/index.js" "${D3_HIERARCHY_LICENCE}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Bundling the HTML report"
  VERBATIM)
