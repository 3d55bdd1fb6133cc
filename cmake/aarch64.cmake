# Cross-compiles with Debian's gcc-aarch64-linux-gnu, and runs the tests under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
# qemu keeps a record of every page that was ever mapped, so a test that makes many heaps would
# exhaust the machine's memory. In a bounded address space it reuses the addresses.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -R 128G -L /usr/aarch64-linux-gnu)
