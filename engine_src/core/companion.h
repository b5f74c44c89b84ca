/* Companion modules hold the code that needs a runtime (OpenMP, OpenCL) which a machine may not have. */
#ifndef ENGINE_CORE_COMPANION_H
#define ENGINE_CORE_COMPANION_H

/* Opens the companion `file` and returns its `symbol`, or NULL; dlerror() may then say why. It is never unloaded.
 * It lies in the same folder as the module, library or program that holds the engine, after symbolic links. */
const void *ml_companion_symbol(const char *file, const char *symbol);

#endif
