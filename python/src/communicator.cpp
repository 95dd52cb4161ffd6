// MPI's life in a Python process, with or without mpi4py.
#include "communicator.hpp"

#include <dlfcn.h>
#include <nanobind/stl/string.h>
#include <unistd.h>
#include <multigrain/core/error.hpp>
#include <multigrain/core/host.hpp>
#include <multigrain/core/launch.hpp>
#include <multigrain/core/mpi.hpp>
#include <multigrain/core/thread_guard.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <thread>

#include "unlocked.hpp"

namespace multigrain::python {
namespace {

std::string file_that_holds(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 ? found.dli_fname : "";
}

/// The file of the MPI library that a loaded extension was linked to. Asking MPI would not tell: once one
/// library is loaded globally, it answers the calls that are meant for the other.
std::string mpi_library_of(const std::string& extension) {
  const std::unique_ptr<void, int (*)(void*)> handle(dlopen(extension.c_str(), RTLD_LAZY | RTLD_NOLOAD),
                                                     dlclose);
  const void* function = handle ? dlsym(handle.get(), "PMPI_Comm_rank") : nullptr;
  return file_that_holds(function != nullptr ? function : dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"));
}

/// mpi4py.MPI, or None if the program has not imported it.
nb::object loaded_mpi4py() {
  nb::object mpi4py = nb::module_::import_("sys").attr("modules").attr("get")("mpi4py.MPI");
  if (mpi4py.is_none()) return nb::none();
  const std::string ours = mpi_library_of(file_that_holds(reinterpret_cast<const void*>(&file_that_holds)));
  const std::string theirs = mpi_library_of(nb::cast<std::string>(mpi4py.attr("__file__")));
  if (ours != theirs)
    throw MpiError("mpi4py uses the MPI library " + theirs + ", but multigrain was built on " + ours +
                   ". Both must use the same one. With mpi4py's wheel, set MPI4PY_LIBMPI=" + ours +
                   "; or build either package anew, with the other's mpicc first on the PATH");
  return mpi4py;
}

/// The process that started MPI, or else the one that imported the package. A fork of it is no rank.
pid_t rank_process = getpid();

/// Does nothing in a job of one rank, or in a rank's fork.
void end_job(int status) {
  if (getpid() != rank_process || !mpi_is_active() || size_of(MPI_COMM_WORLD) == 1) return;
  std::fprintf(stderr, "multigrain: rank %d has failed, and ends the job\n", rank_of(MPI_COMM_WORLD));
  // Some launchers drop the output that they have not yet read.
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  MPI_Abort(MPI_COMM_WORLD, status);
}

std::set<std::string> variable_names() {
  std::set<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    names.emplace(text.substr(0, text.find('=')));
  }
  return names;
}

void initialise() {
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided), "MPI_Init_thread");
}

/// Without a launcher, Open MPI 4 would start a daemon, which Ctrl-C kills. It would also leave variables
/// behind that make the MPI programs that this process runs take themselves for ranks of its job.
void initialise_alone() {
  const std::set<std::string> before = variable_names();
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  // Without its daemon, it gives all such processes one session folder, which the first to end removes.
  std::error_code unknown;
  const auto folder =
      std::filesystem::temp_directory_path(unknown) /
      ("ompi." + host::name() + "." + std::to_string(getuid()) + "." + std::to_string(getpid()));
  if (!unknown && !before.contains("OMPI_MCA_orte_tmpdir_base"))
    setenv("OMPI_MCA_orte_top_session_dir", folder.c_str(), 0);
  initialise();
  for (const std::string& name : variable_names())
    if (!before.contains(name)) unsetenv(name.c_str());
}

void start_mpi() {
  int ended = 0;
  check_mpi(MPI_Finalized(&ended), "MPI_Finalized");
  if (ended != 0) throw InputError("MPI has been finalised, and cannot start again in this process");
  this_launch().has_launcher ? initialise() : initialise_alone();
  rank_process = getpid();

  // This runs after the interpreter's last object has gone, and unlike Python's own hooks it is told the
  // status.
  on_exit(
      [](int status, void* /*argument*/) {
        if (getpid() != rank_process) return;
        if (status != 0) end_job(status);
        if (mpi_is_active()) MPI_Finalize();
      },
      nullptr);
}

}  // namespace

MPI_Comm communicator(nb::handle comm) {
  heed_exit();
  const nb::object mpi4py = loaded_mpi4py();
  if (!comm.is_none() && (mpi4py.is_none() || !nb::isinstance(comm, mpi4py.attr("Comm"))))
    throw InputError(std::string("comm must be None or an mpi4py communicator, not ") +
                     nb::inst_name(comm).c_str());
  if (!mpi_is_active()) start_mpi();
  MPI_Comm chosen = comm.is_none() ? MPI_COMM_WORLD : MPI_Comm_f2c(nb::cast<MPI_Fint>(comm.attr("py2f")()));
  if (getpid() != rank_process && chosen != MPI_COMM_NULL && size_of(chosen) > 1)
    throw InputError(
        "this process was forked from a rank, so it cannot work with the other ranks; share the work among "
        "the ranks themselves, with comm=MPI.COMM_SELF");

  if (const int launched = this_launch().size; comm.is_none() && launched > 1 && size_of(chosen) == 1)
    throw InputError(
        std::to_string(launched) +
        " processes were launched, but MPI sees each as a job of its own. Use the mpirun of the MPI "
        "that multigrain was built on, or pass comm=MPI.COMM_SELF if they are meant to work alone");
  return chosen;
}

void agree_on_input(MPI_Comm comm, const std::string& subject, const std::string& complaint) {
  detail::check_mpi_thread();
  agree(comm, [&] {
    if (!complaint.empty())
      throw InputError(subject + " on rank " + std::to_string(rank_of(comm)) + ": " + complaint);
  });
}

void bind_communicator(nb::module_& module) {
  using namespace nb::literals;
  module.def(
      "agree",
      [](nb::handle comm, const std::string& subject, const std::string& complaint) {
        MPI_Comm callers = communicator(comm);
        const Unlocked unlocked;
        agree_on_input(detail::private_communicator(callers).get(), subject, complaint);
      },
      "comm"_a.none(), "subject"_a, "complaint"_a);
  module.def(
      "end_job",
      [](int status) {
        loaded_mpi4py();  // throws where calling MPI would crash
        end_job(status);
      },
      "status"_a);
}

}  // namespace multigrain::python
