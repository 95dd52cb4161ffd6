// A run's outputs, of which none may cost another.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace multigrain::app {

/// For one rank. A failure is kept for finish(), so that the other outputs are still written.
class Outputs {
 public:
  enum class Text { to_output, to_errors, nowhere };

  /// `text` is where print() goes. `before_pipes` is called when only pipes are left to write.
  explicit Outputs(
      Text text, std::function<void()> before_pipes = [] {})
      : text_(text), before_pipes_(std::move(before_pipes)) {}
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  /// Writes what has waited, and passes over failures.
  ~Outputs() { write_held(); }

  /// False if `write` threw a plain Error, as io::Writer and agree() do on every rank at once. Failures
  /// of MPI or a GPU, which strike one rank, pass through.
  bool attempt(const std::function<void()>& write);
  /// To a file, or to standard output for "-". A pipe or a terminal waits for finish(): it can block for
  /// ever, and a launcher may end the job when its own output is closed.
  void write(const std::string& path, std::string bytes);
  /// Results for people to read. Only rank 0's text is shown.
  void print(const std::string& text);
  /// Writes what has waited. Throws an Error that names all that failed, if any did.
  void finish();

 private:
  void write_held();

  Text text_;
  std::function<void()> before_pipes_;
  std::vector<std::pair<std::string, std::string>> held_;  ///< Paths and bytes.
  std::string failures_;
};

}  // namespace multigrain::app
