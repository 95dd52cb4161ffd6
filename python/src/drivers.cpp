// The drivers' run sequence, on a thread of its own.
//
// A run binds its thread to cores, sets its OpenMP threads, selects its GPU and keeps its working folder. All
// of that ends with the thread, and so do the OpenMP threads themselves. Meanwhile the caller's thread is
// free to heed Ctrl-C.
#include <dlfcn.h>
#include <fcntl.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <sched.h>
#include <multigrain/core/posix/handles.hpp>
#include <multigrain/core/wire.hpp>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <future>

#include "common/run/sequence.hpp"
#include "communicator.hpp"
#include "drivers_frontend.hpp"
#include "drivers_input.hpp"
#include "jacobi/cli/program.hpp"
#include "multisplit/cli/program.hpp"
#include "pricer/cli/program.hpp"

namespace multigrain::python {
namespace {

app::Program program_named(const std::string& name) {
  for (const auto make : {jacobi::make_program, multisplit::make_program, pricer::make_program})
    if (app::Program program = make(); program.name == name) return program;
  throw InputError("there is no driver '" + name + "'");
}

/// Each flag's name, the form of its value, and its help.
std::vector<std::tuple<std::string, std::string, std::string>> flags_of(const std::string& driver) {
  const app::Program program = program_named(driver);
  app::Flags flags;
  const app::CommandLine line = app::command_line_of(program, flags);
  std::vector<std::tuple<std::string, std::string, std::string>> listed;
  for (const auto& option : line.options()) listed.emplace_back(option.name, option.value, option.help);
  return listed;
}

/// A message may quote a file that is not UTF-8.
nb::str decoded(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

/// Gives this thread what a program starts with, whatever the interpreter and its other libraries have set.
void start_as_a_program() {
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);  // NOLINT(misc-misplaced-const)
  uselocale(plain);
  std::fesetenv(FE_DFL_ENV);
  // Python's handlers would cut this thread's system calls short.
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGALRM, SIGUSR1, SIGUSR2, SIGCHLD, SIGWINCH})
    sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

/// Gives this thread, and those that it starts, a working folder that no other thread's chdir() moves. Some
/// containers forbid that.
bool take_own_folder() { return unshare(CLONE_FS) == 0; }

/// NetCDF tries HDF5 calls that may fail. HDF5 prints each failure, except on the thread that first used
/// NetCDF. It is not linked directly, and NetCDF may have been built without it.
void silence_hdf5() {
  using SetPrinter = int (*)(std::int64_t stack, void* printer, void* data);
  if (void* function = dlsym(RTLD_DEFAULT, "H5Eset_auto2"))
    reinterpret_cast<SetPrinter>(function)(0, nullptr, nullptr);
}

class DriverRun {
 public:
  using Values = nb::ndarray<nb::numpy, double, nb::ndim<1>>;

  explicit DriverRun(const std::string& driver) : program_(program_named(driver)) {}
  DriverRun(const DriverRun&) = delete;
  DriverRun& operator=(const DriverRun&) = delete;
  ~DriverRun() { frontend_.interrupt(); }

  void set_path(const nb::bytes& path) { path_.assign(path.c_str(), path.size()); }
  void set_values(const nb::typed<nb::dict, nb::str, nb::object>& values, const std::string& name) {
    dictionary_ = read_dictionary(values, name);
    name_ = name;
  }
  void add_argument(const nb::bytes& argument) { arguments_.emplace_back(argument.c_str(), argument.size()); }
  void set_gather(const std::string& word) {
    gather_ = static_cast<Gather>(app::parse_choice(word, {"root", "all", "none"}));
    gather_word_ = app::lower(word);
  }
  /// The run then only tells the other ranks, and all throw an InputError.
  void refuse(const nb::bytes& reason) { refusal_.emplace(reason.c_str(), reason.size()); }

  /// Collective.
  void start(nb::handle comm) {
    MPI_Comm callers = communicator(comm);
    int level = MPI_THREAD_SINGLE;
    check_mpi(MPI_Query_thread(&level), "MPI_Query_thread");
    if (level < MPI_THREAD_SERIALIZED)
      throw MpiError(
          "a run has a thread of its own, but MPI was started for the main thread alone; leave "
          "mpi4py.rc.threads "
          "and mpi4py.rc.thread_level as they are, or import mpi4py.MPI before any other library starts MPI");
    thread_ = std::async(std::launch::async, [this, callers] { run(callers); });
  }

  /// True once the run has ended, or if it has not begun.
  [[nodiscard]] bool wait(double seconds) const {
    return !thread_.valid() ||
           thread_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
  }

  void interrupt() { frontend_.interrupt(); }

  std::optional<std::pair<double, nb::str>> take_progress() {
    const auto progress = frontend_.take_progress();
    if (!progress) return std::nullopt;
    return std::pair(progress->fraction, decoded(progress->line));
  }

  std::vector<nb::str> take_warnings() {
    std::vector<nb::str> warnings;
    for (const std::string& text : frontend_.take_warnings()) warnings.push_back(decoded(text));
    return warnings;
  }

  // The rest is for when the run has ended.

  /// Throws what the run threw. Otherwise true if any rank was interrupted.
  bool finish() {
    try {
      thread_.get();
    } catch (const InterpreterFrontend::Interrupted&) {
      return true;
    }
    return frontend_.ended() && frontend_.ended()->interrupted;
  }

  /// The record, the results as text, the failure and the checkpoint. Nothing if the run did not get so far.
  [[nodiscard]] std::optional<std::tuple<nb::str, nb::str, nb::str, nb::str>> texts() const {
    const auto& ended = frontend_.ended();
    if (!ended) return std::nullopt;
    return std::tuple(decoded(ended->record), decoded(ended->text), decoded(ended->failure),
                      decoded(ended->checkpoint));
  }

  /// The header as JSON, and the variables' values, which it hands over without a copy.
  std::optional<std::pair<std::string, std::vector<Values>>> take_fields() {
    GatheredFields* fields = frontend_.fields();
    if (fields == nullptr || fields->header().is_null()) return std::nullopt;
    std::vector<Values> arrays;
    for (std::vector<double>& values : fields->values()) {
      auto held = std::make_unique<std::vector<double>>(std::move(values));
      const nb::capsule owner(
          held.get(), [](void* vector) noexcept { delete static_cast<std::vector<double>*>(vector); });
      std::vector<double>& owned = *held.release();
      arrays.push_back(Values(owned.data(), {owned.size()}, owner));
    }
    return std::pair(app::json_text(fields->header()), std::move(arrays));
  }

 private:
  void run(MPI_Comm callers) {
    start_as_a_program();
    // This fails only without the right to search the folder, and then no relative path works anyway.
    if (const auto folder = std::move(folder_); take_own_folder()) std::ignore = fchdir(folder.get());
    if (program_.name == "multisplit") silence_hdf5();
    const Communicator comm = Communicator::duplicate(callers);
    app::Invocation invocation{.rescues = false};
    agree(comm.get(), [&] {
      if (refusal_) throw InputError(*refusal_);
      invocation.given = app::command_line_of(program_, invocation.flags).parse(arguments_);
      app::settle(invocation.flags);
    });
    invocation.flags.input = path_;
    invocation.given["gather"] = gather_word_;
    if (dictionary_) invocation.input = {.path = name_, .values = dictionary_->root};
    if (comm.size() > 1 && !same_on_all(comm.get(), dictionary_ ? wire::pack(dictionary_->digest()) : ""))
      throw InputError(
          "the ranks were given different input; give all the same dictionary, as comm.bcast() does, or pass "
          "comm=MPI.COMM_SELF to let each work alone");
    frontend_.connect(comm.get(), gather_);
    app::run_sequence(comm.get(), program_, std::move(invocation), frontend_);
  }

  app::Program program_;
  posix::Descriptor folder_{open(".", O_PATH | O_CLOEXEC)};  ///< The working folder at the call.
  std::string path_, name_;
  std::optional<Dictionary> dictionary_;
  app::Words arguments_;
  Gather gather_ = Gather::root;
  std::string gather_word_ = "root";
  std::optional<std::string> refusal_;
  InterpreterFrontend frontend_;
  std::future<void> thread_;  ///< It comes last, so that it is joined before anything else goes.
};

}  // namespace

void bind_drivers(nb::module_& module) {
  using namespace nb::literals;
  bind_input_array(module);
  module.def("flags_of", &flags_of, "driver"_a);
  module.def("runs_keep_their_folder", [] { return std::async(std::launch::async, take_own_folder).get(); });
  nb::class_<DriverRun>(module, "DriverRun")
      .def(nb::init<const std::string&>(), "driver"_a)
      .def("set_path", &DriverRun::set_path, "path"_a)
      .def("set_values", &DriverRun::set_values, "values"_a, "name"_a)
      .def("add_argument", &DriverRun::add_argument, "argument"_a)
      .def("set_gather", &DriverRun::set_gather, "word"_a)
      .def("refuse", &DriverRun::refuse, "reason"_a)
      .def("start", &DriverRun::start, "comm"_a.none())
      .def("wait", &DriverRun::wait, "seconds"_a, nb::call_guard<nb::gil_scoped_release>())
      .def("interrupt", &DriverRun::interrupt)
      .def("take_progress", &DriverRun::take_progress)
      .def("take_warnings", &DriverRun::take_warnings)
      .def("finish", &DriverRun::finish)
      .def("texts", &DriverRun::texts)
      .def("take_fields", &DriverRun::take_fields);
}

}  // namespace multigrain::python
