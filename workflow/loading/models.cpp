#include "workflow/models.h"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "compiler/check/imports.h"
#include "compiler/syntax/parse.h"
#include "support/encoding.h"
#include "support/files.h"
#include "support/options.h"
#include "support/text.h"
#include "support/wording.h"
#include "workflow/loading/released_models.h"

namespace cenote {
namespace {

namespace fs = std::filesystem;
using Notes = std::vector<std::string>;

const SourceFile* find_standard(const std::string& name) {
  const auto found = std::ranges::find(standard_models(), name, &SourceFile::name);
  return found == standard_models().end() ? nullptr : &*found;
}

std::string no_such_model(const std::string& name) {
  std::vector<std::string> names;
  for (const SourceFile& model : standard_models()) {
    names.push_back(model.name);
  }
  const std::string suggestion = did_you_mean(name, names);
  return fmt::format("there is no standard model {}{}", quote(name),
                     suggestion.empty() ? "; choose from " + join(names, ", ") : suggestion);
}

/// A carriage return alone ends a line in an editor, but to the grammar a comment would go on.
std::string with_line_feeds(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') {
      text[i] = '\n';
    }
  }
  return text;
}

/// The parser refuses a long source by its limit; this only keeps an endless one out of memory.
SourceFile read_source(const std::string& path, Notes& notes) {
  DecodedText decoded = decode_text(read_bytes(path, 100 * longest_source), path);
  const std::string note = note_of_guess(path) + "; if it is not that, save it as UTF-8";
  if (decoded.was_guessed && std::ranges::count(notes, note) == 0) {
    notes.push_back(note);
  }
  return {path, with_line_feeds(std::move(decoded.text))};
}

SourceFile load_used(const ast::Name& target, Notes& notes) {
  if (!target.text.starts_with('"')) {
    if (const SourceFile* standard = find_standard(target.text)) {
      return *standard;
    }
    throw UserError(target.span, no_such_model(target.text));
  }
  const fs::path folder = fs::path(target.span.file->name).parent_path();
  const fs::path path = (folder / target.text.substr(1, target.text.size() - 2)).lexically_normal();
  std::error_code error;
  if (!fs::is_regular_file(path, error)) {
    throw UserError(target.span, "there is no file " + quote(path.string()));
  }
  return read_source(path.string(), notes);
}

SourceFile find_source(const std::string& name_or_path, Notes& notes) {
  if (const SourceFile* standard = find_standard(name_or_path)) {
    return *standard;
  }
  std::error_code error;
  if (name_or_path.find_first_of("./") == std::string::npos && !fs::exists(name_or_path, error)) {
    throw UserError(no_such_model(name_or_path));
  }
  if (name_or_path.ends_with(".csv")) {
    throw UserError(quote(name_or_path) + " is a table; the model comes first, then the data");
  }
  return read_source(name_or_path, notes);
}

Model load_with_notes(const SourceFile& source, const std::vector<std::string>& overrides,
                      Notes notes) {
  const auto load = [&](const ast::Name& target) { return load_used(target, notes); };
  try {
    Model model =
        check_or_take_released(override_statements(resolve_imports(source, load), overrides),
                               {std::make_shared<const SourceFile>(source)});
    model.warnings.insert(model.warnings.begin(), notes.begin(), notes.end());
    return model;
  } catch (const UserError& error) {
    if (notes.empty()) {
      throw;
    }
    throw error.with_advice(join(notes, "\n"));
  }
}

}  // namespace

const std::vector<SourceFile>& standard_models() {
  static const std::vector<SourceFile> models = {
#include "standard_models.inc"
  };
  return models;
}

SourceFile find_model(const std::string& name_or_path) {
  Notes unused;
  return find_source(name_or_path, unused);
}

Model load_model(const SourceFile& source, const std::vector<std::string>& overrides) {
  return load_with_notes(source, overrides, {});
}

Model open_model(const std::string& name_or_path, const std::vector<std::string>& overrides) {
  Notes notes;
  const SourceFile source = find_source(name_or_path, notes);
  return load_with_notes(source, overrides, std::move(notes));
}

ConstantValues constants_of(const Model& model, const ConstantValues& changes) {
  ConstantValues values;
  for (const Symbol* constant : model.all(Symbol::Kind::Constant)) {
    values[constant->name()] = constant->statement.value.number;
  }
  for (const auto& [name, value] : changes) {
    if (!values.contains(name)) {
      const std::vector<std::string> known = model.names(Symbol::Kind::Constant);
      throw UserError(fmt::format("{}: the model has no const {}; {}", option::set.name(),
                                  quote(name),
                                  known.empty() ? "it has none" : "it has " + quote_all(known)));
    }
    option::set.require(value);
    values[name] = value;
  }
  return values;
}

void require_table_as_declared(const Model& model, const std::string& name,
                               const std::vector<std::string>& tables) {
  if (model.reads_table() && tables.empty()) {
    throw UserError(fmt::format("the model {} reads a table; {}", quote(name),
                                wording().how_to_give_a_table()));
  }
  if (!model.reads_table() && !tables.empty()) {
    throw UserError(fmt::format(
        "the model {} declares no column, so it cannot read {}; declare one, as in: data y",
        quote(name), quote(tables[0])));
  }
}

}  // namespace cenote
