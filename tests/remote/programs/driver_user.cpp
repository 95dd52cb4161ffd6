// Starts the driver as it is loaded. Tests give it the names of NVIDIA's libraries.
extern "C" int cuInit(unsigned flags);

extern const int driver_status = cuInit(0);
