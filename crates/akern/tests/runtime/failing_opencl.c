// Stands before the OpenCL loader, to which it is linked, and fails the calls that a test chooses.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>

typedef uintptr_t word;

static int spared, refused, code;

// Lets so many calls pass, and fails so many after them with that code.
void fail(int pass, int then, int with) {
    spared = pass, refused = then, code = with;
}

static int is_refused(void) {
    if (spared > 0) return spared--, 0;
    return refused > 0 && refused--;
}

#define FAILING(name, parameters, arguments)                                    \
    int name parameters {                                                       \
        int(*real) parameters = (int(*) parameters)dlsym(RTLD_NEXT, #name);     \
        return is_refused() ? code : real arguments;                            \
    }

// Every parameter of these is an integer or a pointer.
#define OF_NINE(name) \
    FAILING(name, (word a, word b, word c, word d, word e, word f, word g, word h, word i), (a, b, c, d, e, f, g, h, i))

OF_NINE(clEnqueueReadBuffer)
OF_NINE(clEnqueueWriteBuffer)
OF_NINE(clEnqueueFillBuffer)
OF_NINE(clEnqueueNDRangeKernel)
FAILING(clEnqueueMarkerWithWaitList, (word a, word b, word c, word d), (a, b, c, d))
FAILING(clWaitForEvents, (word a, word b), (a, b))
FAILING(clFlush, (word a), (a))
