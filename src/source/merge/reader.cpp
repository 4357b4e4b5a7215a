#include "source/merge/reader.h"

#include "base/sorted.h"
#include "source/merge/chunks.h"
#include "source/merge/clang_reading.h"

#include <clang/Lex/MacroArgs.h>
#include <fmt/core.h>

namespace tare::merge {
namespace {

using clang::SourceLocation;

class Watcher : public clang::PPCallbacks {
public:
  Watcher(Frontend &frontend, const Dialect &dialect, FileTexts &files, UnitFacts &facts)
      : frontend_(frontend), dialect_(dialect), files_(files), facts_(facts),
        preprocessor_(frontend.preprocessor()), sources_(preprocessor_.getSourceManager()) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID, SourceLocation) override {
    catch_up();
    if (reason == LexedFileChangeReason::ExitFile) {
      const Frame left = frames_.back();
      frames_.pop_back();
      if (left.is_predefines && facts_.inclusions.front().includes.empty()) {
        facts_.inclusions.front().first_event = event_count();
      } else if (!left.is_predefines && frames_.back().writes_includes()) {
        facts_.inclusions[frames_.back().owner].includes.back().events_after = event_count();
      }
      return;
    }
    const std::string &path = frontend_.path_of(file);
    Frame frame{file, none, frames_.empty() ? none : frames_.back().owner, path.empty()};
    if (!path.empty() && !frames_.empty() && dialect_.is_system(path)) {
      facts_.inclusions[frame.owner].includes.back().system_files.push_back(path);
      facts_.uses_features_header =
          facts_.uses_features_header || path.ends_with("include/features.h");
    } else if (!path.empty()) {
      frame.owner = frame.inclusion = enter(file, path, frame.owner);
    }
    frames_.push_back(frame);
  }

  void FileChanged(SourceLocation place, FileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                   clang::FileID) override {
    if (reason == RenameFile && here() != nullptr) {
      const clang::PresumedLoc presumed = sources_.getPresumedLoc(place);
      const bool has_own_name = presumed.getFilename() == sources_.getFilename(place);
      here()->lines.push_back(
          {offset_of(place), presumed.getLine(),
           has_own_name ? here()->lines.front().name : remapped(presumed.getFilename())});
    }
  }

  void InclusionDirective(SourceLocation hash, const clang::Token &, llvm::StringRef name,
                          bool angled, clang::CharSourceRange, clang::OptionalFileEntryRef file,
                          llvm::StringRef folder, llvm::StringRef, const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind) override {
    catch_up();
    next_name_.clear();
    // Clang puts `./` in front of a header that it finds beside a source without a folder.
    if (is_gcc() && here() != nullptr && !angled &&
        folder == sources_.getFileEntryRefForID(frames_.back().file)->getDir().getName()) {
      next_name_ = fs::path(names_[frames_.back().inclusion]).remove_filename() / name.str();
    }
    if (!frames_.back().writes_includes()) {
      return;
    }
    Inclusion &owner = facts_.inclusions[frames_.back().owner];
    Include include{
        {}, angled ? "<" + name.str() + ">" : '"' + name.str() + '"', frontend_.path_of(file)};
    include.is_system = dialect_.is_system(include.path);
    include.events_before = include.events_after = event_count();
    if (here() != nullptr) {
      include.bytes = directive_at(offset_of(hash)).bytes;
    } else if (owner.includes.empty()) {
      owner.first_event = event_count();
    }
    owner.includes.push_back(std::move(include));
  }

  void MacroDefined(const clang::Token &name, const clang::MacroDirective *directive) override {
    catch_up();
    note_macro(*name.getIdentifierInfo(), directive->getMacroInfo(), name.getLocation());
  }

  void MacroUndefined(const clang::Token &name, const clang::MacroDefinition &,
                      const clang::MacroDirective *) override {
    catch_up();
    note_macro(*name.getIdentifierInfo(), nullptr, name.getLocation());
  }

  void PragmaDirective(SourceLocation place, clang::PragmaIntroducerKind introducer) override {
    catch_up();
    if (here() == nullptr) {
      return;
    }
    std::string_view text;
    if (introducer == clang::PIK_HashPragma) {
      const FileText &file = *here()->file;
      const Span words = directive_at(offset_of(place)).tokens;
      text = words.empty() ? ""
                           : file.slice({file.tokens[words.begin].offset,
                                         file.tokens[words.end - 1].bytes().end});
    } else if (introducer == clang::PIK__Pragma) {
      // Clang has just begun to read the operator's string as a line.
      text = static_cast<clang::Lexer *>(preprocessor_.getCurrentLexer())->getBufferLocation();
      text = text.substr(0, text.find('\n'));
    }
    facts_.pragmas.push_back({facts_.keep(text), frames_.back().inclusion, offset_of(place)});
    const auto names = names_in(facts_.pragmas.back().text);
    if (names.size() > 1 && names[0] == "pop_macro") {
      popped_ = {preprocessor_.getIdentifierInfo(names[1]), place};
    } else if (names.size() > 2 && names[0] == "weak") {
      // It names symbols, as assembly does.
      facts_.assembly_words.insert(names.begin() + 1, names.end());
    }
  }

  void HasInclude(SourceLocation place, llvm::StringRef, bool, clang::OptionalFileEntryRef header,
                  clang::SrcMgr::CharacteristicKind) override {
    if (here() == nullptr || !header || dialect_.is_system(frontend_.path_of(header))) {
      return;
    }
    const Index offset = offset_of(place);
    const auto words = here()->file->tokens_in(directive_at(offset).bytes);
    const auto last = std::ranges::find_if(
        words, [&](const RawToken &word) { return word.offset >= offset && word.text == ")"; });
    auto first = last;
    while (first != words.begin() && last != words.end() && first->text != "(") {
      --first;
    }
    if (first != last && first != words.begin()) {
      here()->found_headers.push_back({first[-1].offset, last->bytes().end});
    }
  }

  void SourceRangeSkipped(clang::SourceRange range, SourceLocation) override {
    if (here() != nullptr) {
      here()->skipped.push_back({offset_of(range.getBegin()), offset_of(range.getEnd())});
    }
  }

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &definition,
                    clang::SourceRange, const clang::MacroArgs *arguments) override {
    if (here() == nullptr) {
      note_system_expansion(name, *definition.getMacroInfo());
      return;
    }
    const std::string_view text = facts_.keep(name.getIdentifierInfo()->getName());
    const Index offset = offset_of(name.getLocation());
    here()->reached.emplace_back(offset, text);
    seen_.insert(sources_.getSpellingLoc(name.getLocation()));
    if (is_any(text, {"__COUNTER__", "__INCLUDE_LEVEL__", "__BASE_FILE__", "__TIMESTAMP__"})) {
      here()->unstable.push_back(offset);
    }
    if (is_gcc() && definition.getMacroInfo()->isBuiltinMacro()) {
      note_gcc_value(text, name.getLocation());
    }
    const llvm::ArrayRef<clang::Token> body = definition.getMacroInfo()->tokens();
    for (std::size_t index = 0; arguments != nullptr && index < body.size(); ++index) {
      const bool after_operator = index > 0 &&
                                  body[index - 1].isOneOf(clang::tok::hash, clang::tok::hashhash) &&
                                  !(index > 1 && body[index - 1].is(clang::tok::hashhash) &&
                                    body[index - 2].is(clang::tok::comma));
      const bool before_operator =
          index + 1 < body.size() && body[index + 1].is(clang::tok::hashhash);
      const int parameter =
          after_operator || before_operator
              ? definition.getMacroInfo()->getParameterNum(body[index].getIdentifierInfo())
              : -1;
      for (const clang::Token *word = parameter < 0 ? nullptr
                                                    : arguments->getUnexpArgument(parameter);
           word != nullptr && word->isNot(clang::tok::eof); ++word) {
        literal_.insert(sources_.getSpellingLoc(word->getLocation()));
      }
    }
  }

  void take(const clang::Token &token) {
    // Clang hands the names in these pragmas to its parser.
    if (token.isOneOf(clang::tok::annot_pragma_weak, clang::tok::annot_pragma_unused)) {
      pragma_words_ = 1;
    } else if (token.isOneOf(clang::tok::annot_pragma_weakalias,
                             clang::tok::annot_pragma_redefine_extname)) {
      pragma_words_ = 2;
    } else if (pragma_words_ > 0) {
      --pragma_words_;
      return;
    }
    if (here() == nullptr || token.isAnnotation() ||
        token.isOneOf(clang::tok::eof, clang::tok::eod)) {
      return;
    }
    catch_up();
    const SourceLocation place = token.getLocation();
    Token kept{.inclusion = frames_.back().inclusion,
               .from_macro = place.isMacroID(),
               .is_name = token.is(clang::tok::identifier)};
    llvm::SmallString<64> buffer;
    // A digraph counts as what it stands for.
    const char *punctuator = clang::tok::getPunctuatorSpelling(token.getKind());
    kept.text = punctuator != nullptr ? std::string_view(punctuator)
                                      : facts_.keep(preprocessor_.getSpelling(token, buffer));
    const SourceLocation spelling = sources_.getSpellingLoc(place);
    if (kept.from_macro) {
      const clang::CharSourceRange call = sources_.getExpansionRange(place);
      const std::span<const RawToken> last =
          here()->file->tokens_in({offset_of(call.getEnd()), here()->file->size()});
      kept.bytes = {offset_of(call.getBegin()), last.front().bytes().end};
      if (!gcc_values_.empty() && sources_.isWrittenInScratchSpace(spelling)) {
        SourceLocation made = place;
        while (sources_.isMacroArgExpansion(made)) {
          made = sources_.getImmediateSpellingLoc(made);
        }
        const auto value = gcc_values_.find(sources_.getImmediateExpansionRange(made).getBegin());
        kept.text = value == gcc_values_.end() ? kept.text : value->second;
      }
    } else {
      kept.bytes = {offset_of(place), offset_of(place) + token.getLength()};
    }
    const auto [file, offset] = sources_.getDecomposedLoc(spelling);
    const bool among_bytes = file == frames_.back().file && kept.bytes.contains(offset);
    kept.spelled_in_main = !among_bytes && file == sources_.getMainFileID();
    kept.spelled = among_bytes || kept.spelled_in_main ? offset : none;
    if (token.getIdentifierInfo() != nullptr) {
      seen_.insert(spelling);
    }
    if (kept.is_name && kept.from_macro) {
      here()->reached.emplace_back(kept.bytes.begin, kept.text);
    }
    indexes_[place] = static_cast<Index>(facts_.tokens.size());
    spellings_.push_back(spelling);
    facts_.tokens.push_back(kept);
  }

  const TokenIndexes &finish() {
    for (std::size_t index = 0; index < spellings_.size(); ++index) {
      if (literal_.contains(spellings_[index])) {
        facts_.tokens[index].spelled = none;
      }
    }
    for (std::size_t index = 0; index < starts_.size(); ++index) {
      Inclusion &inclusion = facts_.inclusions[index];
      sort_by(inclusion.reached, [](const auto &entry) { return entry.first; });
      for (const RawToken &token : inclusion.file->tokens) {
        if (const SourceLocation place =
                starts_[index].getLocWithOffset(static_cast<int>(token.offset));
            token.is_name && !seen_.contains(place) && !literal_.contains(place) &&
            may_name_entity(*inclusion.file, token, index == 0)) {
          inclusion.unparsed.push_back(&token);
        }
      }
    }
    for (const MacroEvent &event : facts_.events) {
      facts_.macro_names.insert(event.name);
    }
    return indexes_;
  }

  /// The token at a place, or else the next in its file.
  [[nodiscard]] Index token_near(SourceLocation place) const {
    if (place.isInvalid()) {
      return none;
    }
    if (const auto found = indexes_.find(place); found != indexes_.end()) {
      return found->second;
    }
    const auto [file, offset] = sources_.getDecomposedExpansionLoc(place);
    const auto start = std::ranges::find(starts_, sources_.getLocForStartOfFile(file));
    const auto next = std::ranges::find_if(facts_.tokens, [&, at = offset](const Token &token) {
      return token.inclusion == start - starts_.begin() && token.bytes.end >= at;
    });
    return next == facts_.tokens.end() ? none : static_cast<Index>(next - facts_.tokens.begin());
  }

private:
  struct Frame {
    clang::FileID file;
    Index inclusion = none; ///< None in a system header.
    Index owner = none;     ///< The nearest inclusion of the project's.
    bool is_predefines = false;
    [[nodiscard]] bool writes_includes() const { return inclusion != none || is_predefines; }
  };

  Inclusion *here() {
    return frames_.empty() || frames_.back().inclusion == none
               ? nullptr
               : &facts_.inclusions[frames_.back().inclusion];
  }
  [[nodiscard]] Index offset_of(SourceLocation place) const {
    return sources_.getDecomposedExpansionLoc(place).second;
  }
  [[nodiscard]] Index event_count() const { return static_cast<Index>(facts_.events.size()); }
  /// Empty for one that starts with a trigraph. The check then refuses the draft.
  Directive directive_at(Index offset) {
    const Directive *around =
        last_at_or_before(here()->file->directives, offset,
                          [](const Directive &directive) { return directive.bytes.begin; });
    return around != nullptr && around->bytes.contains(offset) ? *around
                                                               : Directive{"", {offset, offset}};
  }

  [[nodiscard]] bool is_gcc() const { return !dialect_.gcc_macros.empty(); }

  /// A system header can form the name of a command-line macro by token pasting. The expansion is
  /// attributed to the project's #include.
  void note_system_expansion(const clang::Token &name, const clang::MacroInfo &macro) {
    if (!frames_.empty() && !frames_.back().is_predefines && !macro.isBuiltinMacro() &&
        sources_.isWrittenInScratchSpace(sources_.getSpellingLoc(name.getLocation())) &&
        sources_.isWrittenInCommandLineFile(macro.getDefinitionLoc())) {
      Inclusion &owner = facts_.inclusions[frames_.back().owner];
      owner.reached.emplace_back(owner.includes.back().bytes.begin,
                                 facts_.keep(name.getIdentifierInfo()->getName()));
    }
  }

  /// GCC has the first line of a macro call, and Clang the last. They name files otherwise too.
  void note_gcc_value(std::string_view macro, SourceLocation place) {
    if (macro == "__LINE__") {
      gcc_values_[place] = facts_.keep(std::to_string(sources_.getPresumedLoc(place).getLine()));
    } else if (is_any(macro, {"__FILE__", "__BASE_FILE__"})) {
      gcc_values_[place] = facts_.keep(
          string_literal(macro == "__FILE__" ? here()->lines.back().name
                                             : facts_.inclusions.front().lines.front().name));
    }
  }

  [[nodiscard]] std::string remapped(std::string_view name) const {
    llvm::SmallString<128> path(name);
    preprocessor_.getLangOpts().remapPathPrefix(path);
    return path.str().str();
  }

  Index enter(clang::FileID file, const std::string &path, Index parent) {
    const auto index = static_cast<Index>(facts_.inclusions.size());
    Inclusion inclusion{&files_.get(path, sources_.getBufferData(file)), parent, {}, event_count()};
    starts_.push_back(sources_.getLocForStartOfFile(file));
    names_.push_back(next_name_.empty() ? sources_.getPresumedLoc(starts_.back()).getFilename()
                                        : next_name_);
    inclusion.lines = {{0, 1, remapped(names_.back())}};
    if (parent != none) {
      Include &include = facts_.inclusions[parent].includes.back();
      include.entered.push_back(index);
      inclusion.in_parent = include.bytes;
    }
    facts_.inclusions.push_back(std::move(inclusion));
    return index;
  }

  void note_macro(const clang::IdentifierInfo &name, const clang::MacroInfo *macro,
                  SourceLocation place) {
    const Frame &frame = frames_.back();
    const Origin origin = frame.inclusion != none                      ? Origin::Project
                          : !frame.is_predefines                       ? Origin::System
                          : sources_.isWrittenInCommandLineFile(place) ? Origin::CommandLine
                                                                       : Origin::Compiler;
    if (origin != Origin::Compiler && !name.getName().starts_with("__GCC_HAVE_DWARF2")) {
      facts_.events.push_back(
          {facts_.keep(name.getName()),
           {macro == nullptr ? "" : facts_.keep(definition_of(name, *macro, preprocessor_)),
            origin},
           frame.inclusion,
           offset_of(place)});
    }
  }

  /// Clang does not report what `#pragma pop_macro` did.
  void catch_up() {
    if (const auto [name, place] = std::exchange(popped_, {}); name != nullptr) {
      note_macro(*name, preprocessor_.getMacroInfo(name), place);
    }
  }

  Frontend &frontend_;
  const Dialect &dialect_;
  FileTexts &files_;
  UnitFacts &facts_;
  clang::Preprocessor &preprocessor_;
  const clang::SourceManager &sources_;
  std::vector<Frame> frames_;
  std::vector<SourceLocation> starts_;    ///< Of each inclusion.
  Words names_;                           ///< Of each, before any -ffile-prefix-map.
  std::vector<SourceLocation> spellings_; ///< Of each token.
  llvm::DenseSet<SourceLocation> seen_;
  /// Arguments that `#` or `##` takes as they are spelled.
  llvm::DenseSet<SourceLocation> literal_;
  std::pair<const clang::IdentifierInfo *, SourceLocation> popped_;
  llvm::DenseMap<SourceLocation, std::string_view> gcc_values_;
  std::string next_name_; ///< What GCC calls the header that comes next, if Clang differs.
  int pragma_words_ = 0;  ///< The tokens to come that belong to a pragma.
  TokenIndexes indexes_;
};

} // namespace

UnitFacts read_unit(const Dialect &dialect, const std::string &source, FileTexts &files,
                    const std::map<std::string, std::string> &overlay) {
  UnitFacts facts;
  Frontend frontend(dialect, source,
                    {"-Wall", "-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int",
                     "-Wno-error=int-conversion", "-Wno-error=incompatible-pointer-types",
                     "-Wno-error=return-mismatch", "-x", "c"},
                    overlay);
  auto owned = std::make_unique<Watcher>(frontend, dialect, files, facts);
  Watcher &watcher = *owned;
  frontend.preprocessor().addPPCallbacks(std::move(owned));
  frontend.preprocessor().setTokenWatcher([&](const clang::Token &token) { watcher.take(token); });
  clang::ASTContext &context = frontend.parse();
  for (const Diagnostic &diagnostic : frontend.diagnostics()) {
    if (diagnostic.is_fatal) {
      throw Error(diagnostic.text);
    }
    if (diagnostic.is_error) {
      facts.errors.push_back({diagnostic.message, watcher.token_near(diagnostic.place)});
    } else {
      facts.warnings.insert(diagnostic.option);
    }
  }
  read_declarations(context, watcher.finish(), facts);
  cut_into_chunks(facts);
  return facts;
}

} // namespace tare::merge
