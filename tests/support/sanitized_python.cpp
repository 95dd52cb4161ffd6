// Python's interpreter as a program that scripts/sanitize can link with the sanitizers' runtime.
extern "C" {
int Py_BytesMain(int argc, char** argv);

/// Python and NumPy leave much unfreed. nanobind reports the extension's own leaks.
int __lsan_is_turned_off() { return 1; }
}

int main(int argc, char** argv) { return Py_BytesMain(argc, argv); }
