// Input files as trees whose values know where they stand, so that every refusal names the file and the key:
//   "plate.toml:7: electrode[1].circle: expected 3 numbers"
#pragma once

#include <multigrain/core/error.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/input/input_array.hpp"
#include "common/input/text_file.hpp"
#include "common/input/written_date.hpp"
#include "common/text/words.hpp"

namespace multigrain::app {

/// One value of a file. Copies are cheap. Every getter throws InputError if the value is of another kind.
class Entry {
 public:
  enum class Kind { nothing, boolean, number, text, list, table, date };

  /// What a reader builds.
  struct Node {
    Kind kind = Kind::nothing;
    std::string key;  ///< In the table that holds it.
    int line = 0;     ///< 0 if not known.
    double number = 0;
    std::string text;  ///< Of a number too, if it was written.
    std::vector<Node> children;
    /// In place of the kind and the value: a list, lists of lists, or without axes one number or date.
    std::shared_ptr<const InputArray> array;
  };

  Entry(Node root, std::string file);

  [[nodiscard]] bool is_null() const { return kind() == Kind::nothing; }
  [[nodiscard]] bool is_number() const { return kind() == Kind::number; }
  [[nodiscard]] bool is_text() const { return kind() == Kind::text; }
  [[nodiscard]] bool is_list() const { return kind() == Kind::list; }
  [[nodiscard]] bool is_table() const { return kind() == Kind::table; }
  // Only a caller's own values are of these two kinds. An array is a list too.
  [[nodiscard]] bool is_date() const { return kind() == Kind::date; }
  [[nodiscard]] bool is_array() const { return node_->array && is_list(); }
  /// As the file spells it; empty for the root and for an element of a list.
  [[nodiscard]] const std::string& key() const;

  [[nodiscard]] bool boolean() const;
  /// Always finite.
  [[nodiscard]] double number() const;
  [[nodiscard]] double positive() const;
  [[nodiscard]] double not_negative() const;
  [[nodiscard]] Index count(Index least, Index most = std::numeric_limits<Index>::max()) const;
  [[nodiscard]] const std::string& text() const;
  /// The position of the text among `choices`, whatever its letter case.
  [[nodiscard]] int choice(const Words& choices) const;
  [[nodiscard]] WrittenDate date() const;
  /// The text as a path; a relative one starts at the folder of this file.
  [[nodiscard]] std::string file_path() const;

  [[nodiscard]] std::vector<Entry> list() const;
  /// A list of numbers; of exactly `count` of them unless that is negative.
  [[nodiscard]] std::vector<double> numbers(int count = -1) const;
  /// An array, without a copy; or lists of numbers within lists of one length, with null for a gap.
  [[nodiscard]] InputArray array() const;
  /// A table in this entry's place, which holds it under `key`.
  [[nodiscard]] Entry under(const std::string& key) const;

  // Tables. Keys match in any letter case.
  /// In the file's order.
  [[nodiscard]] std::vector<Entry> members() const;
  /// Nothing if the key is absent or null.
  [[nodiscard]] std::optional<Entry> find(std::string_view key) const;
  [[nodiscard]] Entry at(std::string_view key) const;
  [[nodiscard]] double number_or(std::string_view key, double absent) const;
  /// The tables under `key`: none, one, or a list of them.
  [[nodiscard]] std::vector<Entry> tables(std::string_view key) const;
  /// Refuses a key that is not in `keys`, naming the nearest, and one that stands twice.
  void allow_only(const Words& keys) const;
  /// Refuses a file whose optional key `format` is above `newest`.
  void check_format(int newest) const;

  /// The file, line and key, as they stand in front of a refusal.
  [[nodiscard]] std::string message_prefix() const;
  [[noreturn]] void refuse(const std::string& reason) const;

  /// Calls `parse`, and gives an InputError from it this entry's place.
  template <class Parse>
  auto blame(Parse parse) const {
    try {
      return parse();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

 private:
  struct Document {
    Node root;
    std::string file;
  };
  [[nodiscard]] Kind kind() const;
  [[nodiscard]] double value() const;
  void expect(Kind wanted) const;
  [[nodiscard]] Entry child(const Node& node, std::string path) const;

  std::shared_ptr<const Document> document_;
  const Node* node_;
  std::string path_;
  // Within the node's array: the axes that are fixed, and the bytes to where that leads.
  std::size_t axes_ = 0;
  Index offset_ = 0;
};

/// `file` names the text in messages.
Entry parse_toml(const std::string& text, const std::string& file);
Entry read_toml(const InputFile& file);

/// Comments are allowed, and nesting up to 64 deep.
Entry parse_json(const std::string& text, const std::string& file);
Entry read_json(const InputFile& file);

}  // namespace multigrain::app
