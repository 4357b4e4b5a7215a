#include "report/html/page.h"

#include "base/phase.h"
#include "report/html/assets.h"

#include <libdeflate.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Base64.h>
#include <llvm/Support/SHA256.h>

namespace tare {
namespace {

/// With zlib's wrapper, which a browser's DecompressionStream reads. ISA-L, which inflates debug
/// info, will not do here: what it writes for the same input varies from run to run.
std::string deflated(std::string_view bytes) {
  constexpr int level = 1;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(level), libdeflate_free_compressor);
  if (!compressor) {
    throw std::bad_alloc();
  }
  std::string out(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()), '\0');
  out.resize(libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), out.data(),
                                      out.size()));
  return out;
}

std::string hash_source(std::string_view text) {
  return fmt::format("'sha256-{}'",
                     llvm::encodeBase64(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text))));
}

/// Lets the page's own script and style run, and nothing load or be parsed as markup.
std::string security_policy() {
  return fmt::format("default-src 'none'; script-src {}; style-src {}; img-src data:; "
                     "base-uri 'none'; form-action 'none'; "
                     "require-trusted-types-for 'script'; trusted-types 'none'",
                     hash_source(page_script), hash_source(page_style));
}

} // namespace

void Page::lines(std::string name, std::span<const std::string> texts) {
  std::string &bytes = add(std::move(name));
  bytes.reserve(std::transform_reduce(texts.begin(), texts.end(), texts.size(), std::plus(),
                                      [](const std::string &text) { return text.size(); }));
  for (const std::string &text : texts) {
    bytes.append(text).push_back('\n');
  }
}

void Page::json(std::string name, llvm::function_ref<void(Json &)> fields) {
  llvm::raw_string_ostream out(add(std::move(name)));
  out.SetBuffered();
  llvm::json::OStream stream(out);
  Json writer(stream);
  writer.element([&] { fields(writer); });
  out.flush();
}

void Page::take(Page other) { std::ranges::move(other.parts_, std::back_inserter(parts_)); }

void Page::write(llvm::raw_ostream &out, Workers workers) const {
  std::vector<std::string> encoded(parts_.size());
  phase("deflate", [&] {
    workers.for_each(parts_.size(), [&](std::size_t index, std::size_t) {
      encoded[index] = llvm::encodeBase64(deflated(parts_[index].second));
    });
  });
  out << fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tare</title>
<link rel="icon" href="data:,">
<style>{}</style>
</head>
<body>
<noscript>This report needs JavaScript. It loads nothing from the network.</noscript>
)",
                     security_policy(), page_style);
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    out << R"(<script type="text/plain" data-part=")" << parts_[index].first << R"(">)"
        << encoded[index] << "</script>\n";
  }
  out << fmt::format("<script>{}</script>\n<!--\n{}-->\n</body>\n</html>\n", page_script,
                     page_notice);
}

} // namespace tare
