// The system's loader of shared libraries. No library is ever closed.
#pragma once

namespace runnel {

// Binds all of the library's symbols at once, and shows none of them to other libraries. Null if
// that fails.
void* OpenDynamicLibrary(const char* path);

// Null if the library does not define `name`.
void* FindDynamicSymbol(void* library, const char* name);

// Why one of the two functions above last failed on this thread. Only the first call after a
// failure tells; others return null.
const char* TakeLoaderError();

// Loads a library, if it can be loaded, so that others which name it as a dependency find it.
void PreloadDynamicLibrary(const char* path);

// Shows the symbols of the loaded library that holds this code to every library that is opened
// later. Returns the path of that library, or null if the loader does not know it.
const char* MakeOwnSymbolsGlobal();

}  // namespace runnel
