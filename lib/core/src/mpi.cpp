#include <multigrain/core/error.hpp>
#include <multigrain/core/mpi.hpp>

#include <algorithm>
#include <array>
#include <climits>
#include <exception>
#include <new>
#include <numeric>

namespace multigrain {
namespace {

void check_parent(MPI_Comm comm) {
  if (!mpi_is_active()) throw InputError("MPI is not running; call MPI_Init first");
  if (comm == MPI_COMM_NULL)
    throw InputError("the communicator is MPI_COMM_NULL; leave out the ranks that have none");
  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(comm, &joins_two_groups), "MPI_Comm_test_inter");
  if (joins_two_groups != 0)
    throw InputError("the communicator is an intercommunicator; pass the result of MPI_Intercomm_merge");
}

}  // namespace

void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw MpiError(std::string(call) + " failed: " + text.data());
}

bool mpi_is_active() noexcept {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

int rank_of(MPI_Comm comm) {
  int rank = 0;
  check_mpi(MPI_Comm_rank(comm, &rank), "MPI_Comm_rank");
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  check_mpi(MPI_Comm_size(comm, &size), "MPI_Comm_size");
  return size;
}

MpiSession::MpiSession() : started_here_(!mpi_is_active()) {
  const Waiting waiting;
  int provided = 0;
  if (started_here_)
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
}

MpiSession::~MpiSession() {
  const Waiting waiting;
  if (started_here_ && mpi_is_active() && std::uncaught_exceptions() == 0) MPI_Finalize();
}

Communicator::Communicator(MPI_Comm comm) : comm_(comm) {
  if (!empty()) check_mpi(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
}

Communicator::~Communicator() {
  if (!empty() && mpi_is_active()) MPI_Comm_free(&comm_);
}

Communicator Communicator::duplicate(MPI_Comm parent) {
  check_parent(parent);
  const Waiting waiting;
  MPI_Comm comm = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(parent, &comm), "MPI_Comm_dup");
  return Communicator(comm);
}

Communicator Communicator::node(MPI_Comm parent) {
  check_parent(parent);
  const Waiting waiting;
  MPI_Comm comm = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm),
            "MPI_Comm_split_type");
  return Communicator(comm);
}

Communicator Communicator::subset(MPI_Comm parent, bool member) {
  check_parent(parent);
  const Waiting waiting;
  MPI_Comm comm = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(parent, member ? 0 : MPI_UNDEFINED, 0, &comm), "MPI_Comm_split");
  return Communicator(comm);
}

void agree(MPI_Comm comm, const std::function<void()>& step) {
  constexpr char bad_input = 'I';
  constexpr char failure = 'F';
  std::string report;
  try {
    step();
  } catch (const InputError& error) {
    report = bad_input + std::string(error.what());
  } catch (const std::bad_alloc&) {
    report = failure + std::string("out of memory");
  } catch (const std::exception& error) {
    report = failure + std::string(error.what());
  }
  const Waiting waiting;
  int first = report.empty() ? INT_MAX : rank_of(comm);
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");
  if (first == INT_MAX) return;
  broadcast(comm, report, first);
  if (report.front() == bad_input) throw InputError(report.substr(1));
  throw Error(report.substr(1));
}

void barrier(MPI_Comm comm) {
  const Waiting waiting;
  check_mpi(MPI_Barrier(comm), "MPI_Barrier");
}

void broadcast(MPI_Comm comm, std::string& bytes, int root) {
  const Waiting waiting;
  std::uint64_t size = bytes.size();
  check_mpi(MPI_Bcast(&size, 1, MPI_UINT64_T, root, comm), "MPI_Bcast");
  bytes.resize(size);
  for (std::uint64_t sent = 0; sent < size; sent += INT_MAX) {
    const auto count = static_cast<int>(std::min<std::uint64_t>(size - sent, INT_MAX));
    check_mpi(MPI_Bcast(bytes.data() + sent, count, MPI_BYTE, root, comm), "MPI_Bcast");
  }
}

std::vector<std::string> gather_all(MPI_Comm comm, std::string_view bytes) {
  const Waiting waiting;
  const std::uint64_t size = bytes.size();
  std::vector<std::uint64_t> sizes(size_of(comm));
  check_mpi(MPI_Allgather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, comm), "MPI_Allgather");
  const std::uint64_t total = std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
  if (total > INT_MAX) throw Error("gather_all takes less than 2 GiB in all");

  const std::vector<int> counts(sizes.begin(), sizes.end());
  std::vector<int> offsets(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), offsets.begin(), 0);
  std::string joined(total, '\0');
  check_mpi(MPI_Allgatherv(bytes.data(), static_cast<int>(size), MPI_BYTE, joined.data(), counts.data(),
                           offsets.data(), MPI_BYTE, comm),
            "MPI_Allgatherv");
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < counts.size(); ++i) parts.push_back(joined.substr(offsets[i], counts[i]));
  return parts;
}

std::vector<int> nodes_of_ranks(MPI_Comm comm) {
  const Waiting waiting;
  int leader = rank_of(comm);
  check_mpi(MPI_Bcast(&leader, 1, MPI_INT, 0, Communicator::node(comm).get()), "MPI_Bcast");
  std::vector<int> nodes(size_of(comm));
  check_mpi(MPI_Allgather(&leader, 1, MPI_INT, nodes.data(), 1, MPI_INT, comm), "MPI_Allgather");
  int count = 0;
  for (int rank = 0; rank < std::ssize(nodes); ++rank)
    nodes[rank] = nodes[rank] == rank ? count++ : nodes[nodes[rank]];
  return nodes;
}

namespace {

template <class T>
void reduce_in_place(MPI_Comm comm, std::span<T> values, MPI_Datatype type, MPI_Op operation) {
  if (values.size() > INT_MAX) throw Error("too many values for one reduction");
  const Waiting waiting;
  check_mpi(
      MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), type, operation, comm),
      "MPI_Allreduce");
}

}  // namespace

bool same_on_all(MPI_Comm comm, std::string_view bytes) {
  const std::uint64_t hash = std::hash<std::string_view>()(bytes);
  std::array ones_and_zeros{hash, ~hash};
  reduce_in_place(comm, std::span<std::uint64_t>(ones_and_zeros), MPI_UINT64_T, MPI_BOR);
  return ones_and_zeros[0] == ~ones_and_zeros[1];
}

void global_max(MPI_Comm comm, std::span<double> values) {
  reduce_in_place(comm, values, MPI_DOUBLE, MPI_MAX);
}

void global_sum(MPI_Comm comm, std::span<double> sums) { reduce_in_place(comm, sums, MPI_DOUBLE, MPI_SUM); }

void global_sum(MPI_Comm comm, std::span<std::int64_t> sums) {
  reduce_in_place(comm, sums, MPI_INT64_T, MPI_SUM);
}

void global_sum(MPI_Comm comm, std::span<std::uint64_t> sums) {
  reduce_in_place(comm, sums, MPI_UINT64_T, MPI_SUM);
}

double global_max(MPI_Comm comm, double value) {
  global_max(comm, std::span(&value, 1));
  return value;
}

double global_min(MPI_Comm comm, double value) { return -global_max(comm, -value); }

bool on_any_rank(MPI_Comm comm, bool condition) { return global_max(comm, condition ? 1 : 0) > 0; }

bool on_all_ranks(MPI_Comm comm, bool condition) { return !on_any_rank(comm, !condition); }

void global_sum(MPI_Comm comm, std::span<ExactSum> sums) {
  std::vector<std::int64_t> words;
  for (ExactSum& sum : sums) {
    const auto own = sum.words();
    words.insert(words.end(), own.begin(), own.end());
  }
  global_sum(comm, words);
  auto next = words.begin();
  for (ExactSum& sum : sums)
    for (std::int64_t& word : sum.words()) word = *next++;
}

double global_sum(MPI_Comm comm, ExactSum sum) {
  global_sum(comm, std::span(&sum, 1));
  return sum.value();
}

}  // namespace multigrain
