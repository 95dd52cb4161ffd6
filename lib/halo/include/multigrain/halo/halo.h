/* The halo library for C99 and later. The C++ headers beside this one state the contracts.
 *
 * A function returns MG_OK or an error, whose message mg_halo_last_error() gives. In the option structs,
 * 0 is always the default, so name only what you need. A `stream` is a cudaStream_t, or null. */
#ifndef MULTIGRAIN_HALO_HALO_H
#define MULTIGRAIN_HALO_HALO_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MG_OK = 0, MG_FAILURE = 1, MG_BAD_INPUT = 2 };
enum { MG_HALO_AUTO = 9 };
enum { MG_HALO_SYNC = 1, MG_HALO_ASYNC = 2, MG_HALO_PERSISTENT = 3 };
enum { MG_HALO_STAGED = 4, MG_HALO_DIRECT = 5, MG_HALO_IPC = 6 };
enum { MG_HALO_VALUE = 10, MG_HALO_ZERO_GRADIENT, MG_HALO_MIRROR, MG_HALO_ODD_MIRROR, MG_HALO_FUNCTION };
enum {
  MG_HALO_FLOAT32 = 20,
  MG_HALO_FLOAT64,
  MG_HALO_COMPLEX64,
  MG_HALO_COMPLEX128,
  MG_HALO_INT8,
  MG_HALO_INT16,
  MG_HALO_INT32,
  MG_HALO_INT64,
  MG_HALO_UINT8,
  MG_HALO_UINT16,
  MG_HALO_UINT32,
  MG_HALO_UINT64
};

/* Of this thread's last failed call. Valid until its next one. */
const char* mg_halo_last_error(void);

typedef struct mg_halo_grid mg_halo_grid;
typedef struct mg_halo_exchange mg_halo_exchange;
typedef struct mg_halo_relay mg_halo_relay;
typedef struct mg_halo_vote mg_halo_vote;

/* Indices count from 0, and `end` is left out. */
typedef struct {
  int64_t begin[3];
  int64_t end[3];
} mg_halo_box;

typedef struct {
  int64_t cells[3];
  int periodic[3];
  int ranks[3];
  const int64_t* blocks[3]; /* Null, or ranks[axis] block sizes. */
  const mg_halo_box* owned; /* Null, or this rank's block of a decomposition to adopt. */
} mg_halo_grid_options;

/* What is written beyond one non-periodic edge. The arrays are copied, but `context` must outlive the plan.
 */
typedef struct {
  int kind;
  int count;            /* Of `flipped` or `values`. */
  const int* flipped;   /* For a mirror: those of a cell's numbers, from 0, whose sign changes. */
  double value;         /* For all of a cell's numbers, unless there are `values`. */
  const double* values; /* One for each. */
  /* Writes the `count` numbers of the cell with these global indices. Called at each exchange, on the host.
   */
  void (*function)(const int64_t cell[3], double* values, int64_t count, void* context);
  void* context;
} mg_halo_fill;

typedef struct {
  void* data; /* The first cell of the array's halo, in host or GPU memory. */
  int64_t element_bytes;
  int64_t width;  /* On every side. */
  int64_t low[3]; /* Added to `width`, before and after the block. */
  int64_t high[3];
  int64_t strides[3]; /* In elements. */
  int64_t extents[3]; /* If given, the array's size along each axis, with any padding. It is checked. */
  int order[3];       /* The axes from the fastest to the slowest, where no strides are given. */
  int staggered[3];
  /* The halo that the array holds, where that is wider than the one to fill. As `width`, `low` and `high`. */
  int64_t array_width;
  int64_t array_low[3];
  int64_t array_high[3];
  int64_t components;       /* The values in each cell; by default 1. */
  int64_t component_stride; /* In elements. By default each follows the whole of the one before. */
  int number;               /* What an element is made of. Values, functions, flips and sums need it. */
  mg_halo_fill fill;        /* On every side that has none of its own. */
  mg_halo_fill low_fill[3];
  mg_halo_fill high_fill[3];
} mg_halo_field;

typedef struct {
  int variant;   /* By default MG_HALO_PERSISTENT. */
  int transport; /* By default MG_HALO_AUTO. */
  int skip_corners;
  int in_flight; /* For a relay; by default 2. */
  int64_t max_message_bytes;
  int any_thread; /* For an exchange. */
  int reverse;    /* For an exchange: adds the halos into their owners. */
} mg_halo_options;

typedef struct {
  double wait_s;
  double staging_s;
  int64_t intra_node_bytes;
  int64_t inter_node_bytes;
  int64_t messages;
} mg_halo_statistics;

int mg_halo_grid_create(MPI_Comm comm, const mg_halo_grid_options* options, mg_halo_grid** grid);
int mg_halo_grid_create_fortran(MPI_Fint comm, const mg_halo_grid_options* options, mg_halo_grid** grid);
void mg_halo_grid_destroy(mg_halo_grid* grid);
/* In global indices. */
int mg_halo_grid_owned(const mg_halo_grid* grid, mg_halo_box* owned);
/* In local indices. */
int mg_halo_grid_split(const mg_halo_grid* grid, int64_t width, mg_halo_box* interior, mg_halo_box rim[6],
                       int* rim_count);
/* The sum of all ranks' terms, with bits that do not depend on how they are spread. Collective. */
int mg_halo_grid_sum(const mg_halo_grid* grid, const double* terms, int64_t count, double* sum);

/* `options` may be null. */
int mg_halo_exchange_create(const mg_halo_grid* grid, const mg_halo_field* fields, int count,
                            const mg_halo_options* options, mg_halo_exchange** exchange);
/* Abandons an exchange that has not been finished. */
void mg_halo_exchange_destroy(mg_halo_exchange* exchange);
int mg_halo_exchange_run(mg_halo_exchange* exchange, void* stream);
int mg_halo_exchange_start(mg_halo_exchange* exchange, void* stream);
/* `arrived` may be null. */
int mg_halo_exchange_progress(mg_halo_exchange* exchange, int* arrived);
int mg_halo_exchange_finish(mg_halo_exchange* exchange);
int mg_halo_exchange_rebind(mg_halo_exchange* exchange, int field, void* data);
int mg_halo_exchange_choice(const mg_halo_exchange* exchange, int* variant, int* transport);
int mg_halo_exchange_statistics(const mg_halo_exchange* exchange, mg_halo_statistics* statistics);

int mg_halo_relay_create(const mg_halo_grid* grid, const mg_halo_field* fields, int count,
                         const mg_halo_options* options, mg_halo_relay** relay);
void mg_halo_relay_destroy(mg_halo_relay* relay);
int mg_halo_relay_publish(mg_halo_relay* relay, void* stream);
/* `news`, which may be null, gets the number of neighbours with a newer rim. */
int mg_halo_relay_collect(mg_halo_relay* relay, void* stream, int* news);
int mg_halo_relay_drain(mg_halo_relay* relay, void* stream);

int mg_halo_vote_create(const mg_halo_grid* grid, mg_halo_vote** vote);
void mg_halo_vote_destroy(mg_halo_vote* vote);
/* `passed` becomes 1 when a round has ended with a yes from every rank, and else 0. */
int mg_halo_vote_poll(mg_halo_vote* vote, int yes, int* passed);

#ifdef __cplusplus
}
#endif
#endif
