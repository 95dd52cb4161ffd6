#include <multigrain/core/detail/requests.hpp>

#include <algorithm>

namespace multigrain::detail {

std::vector<Message> in_parts(std::byte* data, Index bytes, int peer, Index limit_bytes) {
  std::vector<Message> parts;
  for (Index sent = 0; sent < bytes; sent += limit_bytes)
    parts.push_back({data == nullptr ? nullptr : data + sent,
                     static_cast<int>(std::min(limit_bytes, bytes - sent)), peer});
  return parts;
}

Requests::~Requests() {
  if (!mpi_is_active()) return;
  for (std::size_t i = 0; i < handles_.size(); ++i) {
    if (handles_[i] == MPI_REQUEST_NULL) continue;
    int idle = 0;
    MPI_Request_get_status(handles_[i], &idle, MPI_STATUS_IGNORE);
    if (idle == 0 && i < receives_) MPI_Cancel(&handles_[i]);
    MPI_Request_free(&handles_[i]);
  }
}

bool Requests::test() {
  int done = 0;
  check_mpi(MPI_Testall(static_cast<int>(handles_.size()), handles_.data(), &done, MPI_STATUSES_IGNORE),
            "MPI_Testall");
  return done != 0;
}

void Requests::wait() {
  const Waiting waiting;
  check_mpi(MPI_Waitall(static_cast<int>(handles_.size()), handles_.data(), MPI_STATUSES_IGNORE),
            "MPI_Waitall");
}

}  // namespace multigrain::detail
