// Declares flags and parses them, with Boost.Program_options behind it.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "common/text/words.hpp"

namespace multigrain::app {

class CommandLine {
 public:
  /// Receives a flag's value. An InputError from it gets the flag's name in front.
  using Take = std::function<void(const std::string&)>;
  /// The flags of one command by name, with their values as typed.
  using Given = std::map<std::string, std::string>;
  struct Option {
    std::string heading, name, value, help;  ///< `value` is empty for a flag that takes none.
    Take take;
  };

  /// Later flags stand under this heading in the help.
  void heading(const std::string& text) { heading_ = text; }

  /// --name VALUE. The first declaration of a name holds, so a program can replace a shared flag.
  void option(const std::string& name, const std::string& value, const std::string& help, Take take);
  /// --name FILE
  void file(const std::string& name, const std::string& value, const std::string& help, std::string& target);
  /// --name, which sets `target`.
  void flag(const std::string& name, const std::string& help, bool& target);
  /// --name a|b|c, which sets `target` to the enumerator at the word's position.
  template <class Enum>
  void choice(const std::string& name, const Words& words, const std::string& help, Enum& target) {
    option(name, alternatives(words), help, [words, &target](const std::string& word) {
      target = static_cast<Enum>(parse_choice(word, words));
    });
  }
  /// Flags that cannot apply. They are left out of the help, and refused with this reason.
  void refuse(const Words& names, const std::string& reason);
  /// The one argument that is not a flag. It may be absent.
  void input(std::string& target) { input_ = &target; }
  /// Or any number of them.
  void inputs(Words& target) { inputs_ = &target; }

  /// Throws InputError.
  Given parse(const Words& arguments) const;
  [[nodiscard]] std::string help() const;
  [[nodiscard]] const std::vector<Option>& options() const { return options_; }

 private:
  struct Description;
  static std::string alternatives(const Words& words);

  std::string heading_ = "Options";
  std::vector<Option> options_;
  std::map<std::string, std::string> refusals_;  ///< By flag, with its dashes.
  std::string* input_ = nullptr;
  Words* inputs_ = nullptr;
};

}  // namespace multigrain::app
