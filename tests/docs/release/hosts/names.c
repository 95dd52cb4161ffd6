/* The C names that the pages of 0.1.0 give in sentences. It is only compiled. */
#include <multigrain/halo/halo.h>

const char* message_for(int status) {
  return status == MG_BAD_INPUT || status == MG_FAILURE ? mg_halo_last_error() : status == MG_OK ? "" : 0;
}
