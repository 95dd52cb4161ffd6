#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "common/input/entry.hpp"
#include "common/input/input_limits.hpp"
#include "common/input/text_file.hpp"
#include "common/text/spelling.hpp"

namespace multigrain::app {
namespace {

/// Builds the tree from the parser's events. Unlike a parsed object, it keeps a key that stands twice.
class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
 public:
  using Kind = Entry::Kind;

  TreeBuilder(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {}
  Entry entry() && { return {std::move(open_.front().children.front()), file_}; }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add({.kind = Kind::boolean, .number = value ? 1.0 : 0.0}); }
  bool number_integer(number_integer_t value) override {
    return number_float(static_cast<double>(value), std::to_string(value));
  }
  bool number_unsigned(number_unsigned_t value) override {
    return number_float(static_cast<double>(value), std::to_string(value));
  }
  bool number_float(double value, const std::string& text) override {
    return add({.kind = Kind::number, .number = value, .text = text});
  }
  bool string(std::string& text) override { return add({.kind = Kind::text, .text = text}); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool key(std::string& text) override {
    key_ = text;
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(Kind::table); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::list); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();  // opens with a code in brackets
    throw InputError(fmt::format("{}: not valid JSON: {}{}", file_,
                                 printable(message.substr(message.find(' ') + 1)), hint(bytes_read - 1)));
  }

 private:
  [[nodiscard]] std::string hint(std::size_t offset) const {
    const bool unopened = open_.size() == 1 && open_.front().children.empty() && !trim(text_).empty();
    return unopened ? "; expected { first, so put // before a title" : syntax_hint(text_, offset);
  }
  bool add(Entry::Node node) {
    node.key = std::exchange(key_, {});
    open_.back().children.push_back(std::move(node));
    return true;
  }
  bool open(Kind kind) {
    if (open_.size() > deepest_structure) refuse_nesting(file_);
    open_.push_back({.kind = kind, .key = std::exchange(key_, {})});
    return true;
  }
  bool close() {
    Entry::Node node = std::move(open_.back());
    open_.pop_back();
    open_.back().children.push_back(std::move(node));
    return true;
  }

  std::string_view text_;
  std::string file_;
  std::string key_;
  std::vector<Entry::Node> open_{1};
};

}  // namespace

Entry parse_json(const std::string& text, const std::string& file) {
  limit_values(text, ',', file);
  TreeBuilder builder(text, file);
  nlohmann::json::sax_parse(text, &builder, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
  return std::move(builder).entry();
}

Entry read_json(const InputFile& file) {
  return file.values ? *file.values : parse_json(text_of(file), file.path);
}

}  // namespace multigrain::app
