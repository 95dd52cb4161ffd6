/* Writes records from C, restarts from them on one rank, and has bad requests refused. */
#include <multigrain/io/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)

static void expect(int holds, const char* text) {
  if (holds) return;
  fprintf(stderr, "not so: %s\nlast error: %s\n", text, mg_halo_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static int is_refused(int status, const char* words) {
  return status == MG_BAD_INPUT && strstr(mg_halo_last_error(), words) != NULL;
}

static void write_records(const mg_halo_grid_options* shape) {
  mg_halo_grid* grid;
  mg_halo_box box;
  EXPECT(mg_halo_grid_create(MPI_COMM_WORLD, shape, &grid) == MG_OK &&
         mg_halo_grid_owned(grid, &box) == MG_OK);
  const int64_t nx = box.end[0] - box.begin[0], ny = box.end[1] - box.begin[1];
  float* u = calloc((nx + 2) * (ny + 2), sizeof *u);
  int32_t step = 0;
  mg_halo_field field = {.data = u, .element_bytes = sizeof *u, .width = 1, .number = MG_HALO_FLOAT32};
  const mg_io_variable state[] = {{.name = "u", .field = &field},
                                  {.name = "step", .value = &step, .number = MG_HALO_INT32}};
  const mg_io_attribute attributes[] = {{.name = "u:units", .text = "m"}, {.name = "gravity", .value = 9.81}};
  const double heights[] = {1, 2, 4, 8};
  const mg_io_options options = {.spacing = {2},
                                 .coordinates = {NULL, heights},
                                 .coordinate_counts = {0, 4},
                                 .axes = {NULL, "height"},
                                 .attributes = attributes,
                                 .attribute_count = 2};
  mg_io_output* output;
  EXPECT(mg_io_output_create("from-c.nc", grid, &options, &output) == MG_OK);
  for (step = 1; step <= 3; ++step) {
    for (int64_t j = 0; j < ny; ++j)
      for (int64_t i = 0; i < nx; ++i)
        u[(j + 1) * (nx + 2) + i + 1] = (float)(100 * step + 6 * (box.begin[1] + j) + box.begin[0] + i);
    EXPECT(mg_io_output_write(output, 0.5 * step, state, 2, NULL) == MG_OK);
  }
  EXPECT(is_refused(mg_io_output_write(output, 0, state, 2, NULL), "times must rise"));
  EXPECT(is_refused(mg_io_output_write(NULL, 9, state, 2, NULL), "never created"));
  EXPECT(is_refused(mg_io_save(box.begin[0] == 0 ? "a.nc" : NULL, grid, NULL, 2, NULL, NULL), "are null"));
  field.number = 0;
  EXPECT(is_refused(mg_io_save("a.nc", grid, state, 2, NULL, NULL), "give it as `number`"));
  mg_io_output_destroy(output);
  mg_halo_grid_destroy(grid);
  free(u);
}

static void restart_alone(const mg_halo_grid_options* shape) {
  mg_halo_grid* grid;
  EXPECT(mg_halo_grid_create(MPI_COMM_SELF, shape, &grid) == MG_OK);
  float u[24];
  double time = 0;
  const mg_halo_field field = {.data = u, .element_bytes = sizeof *u, .number = MG_HALO_FLOAT32};
  const mg_io_variable state[] = {{.name = "u", .field = &field}, {.name = "time", .value = &time}};
  EXPECT(mg_io_load("from-c.nc", grid, state, 2, &(mg_io_options){.record = 2}, NULL) == MG_OK && time == 1);
  for (int n = 0; n < 24; ++n) EXPECT(u[n] == (float)(200 + n));
  EXPECT(mg_io_load("from-c.nc", grid, state, 2, NULL, NULL) == MG_OK && time == 1.5);
  mg_halo_grid_destroy(grid);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const mg_halo_grid_options shape = {.cells = {6, 4}};
  write_records(&shape);
  restart_alone(&shape);
  MPI_Finalize();
  puts("the files are right");
  return 0;
}
