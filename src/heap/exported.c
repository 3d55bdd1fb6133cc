/* Compiles the inline functions of the public headers as exported ones. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define TN_INLINE TN_API
#include <tenure.h>
