#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/command_line.h"
#include "cli/progress.h"
#include "cli/wording.h"
#include "support/text.h"

namespace cenote::cli {
namespace {

std::string command_with_bindings(std::vector<std::string> words, const MissingBinding& missing) {
  std::vector<std::string> pairs;
  for (const auto& [name, column] : missing.guesses()) {
    pairs.push_back(fmt::format("{}={}", name, column.empty() ? "COLUMN" : column));
  }
  words.insert(words.end(), {"--bind", join(pairs, ",")});
  std::ranges::transform(words, words.begin(), shell_word);
  return join(words, " ");
}

ExitCode run(const std::vector<std::string>& words) {
  try {
    return parse_and_run(words);
  } catch (const MissingBinding& error) {
    fmt::print(stderr, "{}\nSay which column is which, for example:\n  {}\n", error.what(),
               command_with_bindings(words, error));
  } catch (const UserError& error) {
    fmt::print(stderr, "{}\n", error.what());
  } catch (const std::bad_alloc&) {
    std::fputs("error: this model and table need more memory than there is\n", stderr);
  } catch (const Interrupted& interruption) {
    fmt::print(stderr, "{}\n", interruption.what());
    return WasInterrupted;
  }
  return BadInput;
}

}  // namespace
}  // namespace cenote::cli

int main(int argc, char** argv) {
  cenote::cli::word_options_as_flags();
  cenote::cli::exit_on_interrupt();
  std::signal(SIGXFSZ, SIG_IGN);  // a file that outgrows its limit is then an error like any other
  int code = cenote::cli::OurFault;
  try {
    code = cenote::cli::run({argv, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "internal error: %s\nThis is a fault in Cenote; please report it.\n",
                 error.what());
  }
  // Without exit handlers: HDF5's crashes on a file that it failed to write.
  std::fflush(nullptr);
  _exit(code == cenote::cli::WasInterrupted ? cenote::cli::interrupted_code() : code);
}
