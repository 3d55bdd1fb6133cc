#ifndef TN_OS_LIBRARY_H
#define TN_OS_LIBRARY_H

/* From now on dlclose() does not unload the shared object that holds this code, which our threads
 * run, and the program's as they end. A linker flag would not reach a plugin that has the static
 * library inside it. */
void tn_os_stay_loaded(void);

#endif
