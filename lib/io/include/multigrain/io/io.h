/* The files for C99 and later. io.hpp beside this header states the contracts.
 *
 * A function returns MG_OK or an error, whose message mg_halo_last_error() gives. In the structs, 0 is always
 * the default, so name only what you need. `options` may be null. A `stream` is a cudaStream_t, or null. */
#ifndef MULTIGRAIN_IO_IO_H
#define MULTIGRAIN_IO_IO_H

#include <multigrain/halo/halo.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct mg_io_output mg_io_output;

/* A field, or else a number that is the same on all ranks. */
typedef struct {
  const char* name;
  const mg_halo_field* field; /* Its `number` must be given. */
  void* value;
  int number; /* The type of `value`; by default MG_HALO_FLOAT64. */
} mg_io_variable;

typedef struct {
  const char* name; /* "title" is the file's, and "h:units" belongs to the variable h. */
  const char* text;
  double value; /* If there is no text. */
} mg_io_attribute;

typedef struct {
  double spacing[3]; /* By default 1. */
  double origin[3];
  const double* coordinates[3]; /* Null, or the positions of an axis's centres or faces. */
  int64_t coordinate_counts[3];
  const char* axes[3]; /* By default "x", "y" and "z". */
  const mg_io_attribute* attributes;
  int attribute_count;
  int single_precision;
  int append;
  int64_t record; /* To load, counted from 1; by default the last. */
} mg_io_options;

int mg_io_save(const char* path, const mg_halo_grid* grid, const mg_io_variable* variables, int count,
               const mg_io_options* options, void* stream);
int mg_io_load(const char* path, const mg_halo_grid* grid, const mg_io_variable* variables, int count,
               const mg_io_options* options, void* stream);

int mg_io_output_create(const char* path, const mg_halo_grid* grid, const mg_io_options* options,
                        mg_io_output** output);
int mg_io_output_write(mg_io_output* output, double time, const mg_io_variable* variables, int count,
                       void* stream);
void mg_io_output_destroy(mg_io_output* output);

#ifdef __cplusplus
}
#endif
#endif
